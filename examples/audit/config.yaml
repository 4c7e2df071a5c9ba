# Records every change of a Task's phase as a Kubernetes Event, once, across restarts:
#
#   kubectl apply -f examples/audit/crd.yaml
#   kubectl apply -f examples/audit/objects.yaml
#   keyq run examples/audit/config.yaml --lease default/audit --resume &
#   kubectl patch task backup --subresource status --type merge -p '{"status":{"phase":"Running"}}'
#   kubectl events --for task/backup
spec:
  crds:
    task:
      crdFile: crd.yaml
      operatorBox:
        reconciler:
          workers: 4
        preReconcile:
          sentinels:
            - {name: phase, changed: status.phase, capture: true}
          enqueueGate: {sentinels: [phase]}
          reconcileGate: {eventAware: true}
        observe:
          events:
            # What others have to warn of about a Task goes on the record too.
            trouble:
              type: Warning
              regarding: {kind: Task}
              keyFrom: {regarding: true}
        emit:
          events:
            moved:
              type: Normal
              reason: PhaseChanged
              message: '{{ phase.from | default "none" }} -> {{ phase.to | default "none" }}'
            troubled:
              type: Normal
              reason: TroubleSeen
              message: '{{ .events.trouble.reason }} in phase {{ .status.phase | default "none" }}'
