# Keeps a Deployment for each Site. After a change here, write rbac.yaml again:
#
#   keyq rbac deploy/operator.yaml --service-account site-operator/site-operator \
#       --lease site-operator/sites --shards 12 >deploy/rbac.yaml
spec:
  crds:
    site:
      apiTypes: {group: demo.example, version: v1, kind: Site, plural: sites}
      operatorBox:
        reconciler:
          workers: 8
          timeout: 15s
        preReconcile:
          sentinels: [generationChanged]
          enqueueGate: {sentinels: [generationChanged]}
        onReconcile:
          deployments:
            - {image: "{{ .spec.image }}", replicas: "{{ .spec.replicas }}"}
