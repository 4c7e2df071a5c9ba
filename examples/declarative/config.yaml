# An App gets a Deployment and a Service. There is no Rust to write.
spec:
  crds:
    app:
      crdFile: crd.yaml
      enrich: [pods]
      operatorBox:
        finalizers: [demo.keyq.example/cleanup]
        onReconcile:
          deployments:
            - image: "{{ .spec.image }}"
              replicas: "{{ .spec.replicas }}"
              port: 8080
              env: {APP_NAME: "{{ .metadata.name }}"}
          services:
            - {port: 80, targetPort: 8080}
        status:
          fields:
            - {path: podCount, type: int, value: "{{ podCount .children.deployment }}"}
            - {path: address, value: "{{ .children.service.spec.clusterIP }}"}
      serve:
        target:
          # The same reconciler, run once for each event.
          every-event:
            operatorBox:
              preReconcile:
                reconcileGate: {eventAware: true}
