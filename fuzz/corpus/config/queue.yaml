spec:
  crds:
    sites:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      allowedNamespaces: ["n*"]
      operatorBox:
        reconciler:
          workers: 2
          resync: 1h
          requeue: {after: 30s}
          queue:
            maxDepth: 4
            retryBackoff: {initial: 10ms, max: 1m, multiplier: 3, jitter: 0.5, maxAttempts: 4}
            behaviour:
              onThreshold: {value: 50, when: [{field: status.phase, in: "p0,p1"}]}
              onLimit: {drop: true}
        preReconcile: {reconcileGate: {eventAware: true}}
