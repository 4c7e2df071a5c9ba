spec:
  crds:
    sites:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      labelSelector: {tier: t1}
    all:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      operatorBox:
        reconciler:
          queue: {maxDepth: 2, debounce: {quiet: 1s, max: 3s}, behaviour: {onLimit: {wait: true}}}
        watch: [{apiVersion: v1, kind: ConfigMap}]
