# Records every change of a Task's phase. The Rust is in operator/examples/audit.rs.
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
