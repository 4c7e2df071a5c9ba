apiVersion: demo.keyq.example/v1
kind: Greeting
metadata:
  name: first
spec: {who: templates}
---
apiVersion: demo.keyq.example/v1
kind: Greeting
metadata:
  name: second
  annotations: {orkestra.orkspace.io/serve-target: hybrid}
spec: {who: hook}
---
apiVersion: demo.keyq.example/v1
kind: Greeting
metadata:
  name: third
  annotations: {orkestra.orkspace.io/serve-target: by-hand}
spec: {who: constructor}
