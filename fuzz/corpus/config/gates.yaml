spec:
  crds:
    sites:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      operatorBox:
        preReconcile:
          sentinels: [generationChanged, labelsChanged, {name: moved, changed: status.phase, capture: true}]
          enqueueGate: {or: [{field: "{{ moved }}", equals: true}, {field: "{{ generationChanged }}", equals: true}]}
          reconcileGate: {eventAware: true, when: [{field: spec.replicas, lessThan: 3}]}
        observe:
          watch: [{apiVersion: v1, kind: ConfigMap, on: [create, update], keyFrom: {label: site}}]
      serve:
        target:
          t1: {operatorBox: {preReconcile: {sentinels: [labelsChanged], reconcileGate: {sentinels: [labelsChanged]}}}}
