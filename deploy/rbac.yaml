---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "site-operator"}
rules:
  - apiGroups: [""]
    resources: ["events"]
    verbs: [create]
  - apiGroups: ["apps"]
    resources: ["deployments"]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: ["demo.example"]
    resources: ["sites"]
    verbs: [get, list, patch, watch]
  - apiGroups: ["demo.example"]
    resources: ["sites/finalizers"]
    verbs: [update]
  - apiGroups: ["demo.example"]
    resources: ["sites/status"]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "site-operator"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "site-operator"}
subjects: [{kind: ServiceAccount, name: "site-operator", namespace: "site-operator"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "site-operator", namespace: "site-operator"}
rules:
  - apiGroups: ["coordination.k8s.io"]
    resources: ["leases"]
    verbs: [create, delete, get, list, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "site-operator", namespace: "site-operator"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "site-operator"}
subjects: [{kind: ServiceAccount, name: "site-operator", namespace: "site-operator"}]
