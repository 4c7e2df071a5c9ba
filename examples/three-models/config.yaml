# One kind, three reconcilers. The Rust is in operator/examples/three_models.rs.
spec:
  crds:
    greeting:
      crdFile: crd.yaml
      operatorBox:
        onReconcile:
          configMaps:
            - data: {text: "Hello, {{ .spec.who }}"}
        status:
          fields:
            - {path: text, value: "{{ .children.configMap.data.text }}"}
      serve:
        target:
          hybrid:
            operatorBox:
              reconciler:
                hooks: {function: measure, args: {longest: 40}}
          by-hand:
            operatorBox:
              reconciler:
                default: false
                constructor: {function: greeter, args: {word: Ahoy}}
