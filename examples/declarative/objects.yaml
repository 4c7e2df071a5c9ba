apiVersion: demo.keyq.example/v1
kind: App
metadata:
  name: plain
spec: {image: "nginx:1.29", replicas: 2}
---
apiVersion: demo.keyq.example/v1
kind: App
metadata:
  name: eager
  annotations: {orkestra.orkspace.io/serve-target: every-event}
spec: {image: "nginx:1.29", replicas: 2}
