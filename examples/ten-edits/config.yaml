# Two controllers for the same objects. They differ only in `eventAware`.
spec:
  crds:
    coalescing:
      apiTypes: &site {group: demo.keyq.example, version: v1, kind: Site, plural: sites}
      operatorBox:
        preReconcile:
          sentinels: &sentinels
            - generationChanged
            - labelsChanged
            - annotationsChanged
            - {name: scaled, changed: spec.replicas, capture: true}
            - {name: phase, changed: status.phase, capture: true}
    event-aware:
      apiTypes: *site
      operatorBox:
        preReconcile:
          sentinels: *sentinels
          reconcileGate: {eventAware: true}
