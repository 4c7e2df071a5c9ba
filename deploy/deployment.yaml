apiVersion: apps/v1
kind: Deployment
metadata: {name: site-operator, namespace: site-operator}
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: site-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: site-operator}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      serviceAccountName: site-operator
      # Longer than --shutdown-timeout, to leave time for releasing the Leases.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: site-operator}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: keyq
          args:
            - run
            - /etc/keyq/operator.yaml
            - --lease=site-operator/sites
            # Without this line one replica leads and the others stand by.
            - --shards=12
            - --listen=:8080
            - --log-format=json
            - --shutdown-timeout=20s
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/keyq, readOnly: true}
      volumes:
        - name: config
          configMap: {name: site-operator}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: site-operator, namespace: site-operator}
spec:
  maxUnavailable: 1
  # A replica past its failureThreshold is not ready, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: site-operator}
