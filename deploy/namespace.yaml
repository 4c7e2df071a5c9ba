apiVersion: v1
kind: Namespace
metadata:
  name: site-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: site-operator, namespace: site-operator}
