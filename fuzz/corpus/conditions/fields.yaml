when:
  - {field: spec.ports.1.port, between: "100,500"}
  - {field: 'metadata.labels.x\.y/z', in: [on, "off"], negate: true}
  - {field: spec.image, regex: '^[a-z]+:\d{1,3}$'}
  - {field: spec.ratio, operator: gte, value: 0.25}
  - {field: spec.none, operator: typeOf, value: string}
  - {field: status.phase, prefix: Run}
  - {field: status.gone, notExists: true}
