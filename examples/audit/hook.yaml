# The same record as config.yaml, printed by the hook in operator/examples/audit.rs.
spec:
  crds:
    task:
      crdFile: crd.yaml
      operatorBox:
        reconciler:
          workers: 4
          hooks: {function: audit}
        preReconcile:
          sentinels:
            - {name: phase, changed: status.phase, capture: true}
          enqueueGate: {sentinels: [phase]}
          reconcileGate: {eventAware: true}
