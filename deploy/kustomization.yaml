# A replicated operator: kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, crd.yaml, rbac.yaml, deployment.yaml]

# The ConfigMap's name ends in a hash of the file, so a new configuration rolls the pods.
configMapGenerator:
  - {name: site-operator, namespace: site-operator, files: [operator.yaml]}

# Add newName to say where you pushed the image that the Dockerfile builds.
images:
  - {name: keyq, newTag: 0.1.0}
