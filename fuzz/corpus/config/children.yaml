notes:
  functions:
    - {name: big, expression: "{{ gt (toInt .spec.replicas) 2 }}"}
spec:
  crds:
    sites:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      enrich: [pods]
      operatorBox:
        finalizers: [fuzz.example/tidy]
        onCreate:
          secrets: [{name: "{{ .metadata.name }}-key", data: &pairs {a: "1", b: "{{ .spec.image }}"}}]
        onReconcile:
          configMaps: [{data: {<<: *pairs, c: three}, when: [{field: "{{ big }}", equals: true}]}]
          deployments: [{image: "{{ .spec.image }}", replicas: 2, port: 8080}]
          services: [{port: 80, targetPort: 8080}]
        status:
          fields: [{path: ready, type: int, value: "{{ readyPodCount .children.deployment }}"}]
