spec:
  crds:
    sites:
      apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites}
      operatorBox: {reconciler: {wrokers: 0, timeout: soon}}
---
- other
