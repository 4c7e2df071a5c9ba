apiVersion: demo.keyq.example/v1
kind: Task
metadata:
  name: backup
