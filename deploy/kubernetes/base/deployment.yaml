apiVersion: apps/v1
kind: Deployment
metadata:
  name: livegate
spec:
  # No `replicas`: the autoscaler owns that number.
  selector:
    matchLabels: {app.kubernetes.io/name: livegate}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: livegate}
    spec:
      automountServiceAccountToken: false
      # The links would set LIVEGATE_GRPC_PORT to a URL.
      enableServiceLinks: false
      # Above the shutdown delay, plus the 40 s that calls in flight may take.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: livegate}
      containers:
        - name: livegate
          image: livegate:cpu
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 50051}
          env:
            - name: LIVEGATE_API_KEYS
              valueFrom:
                secretKeyRef: {name: livegate, key: api-keys}
            - name: LIVEGATE_TOKEN_SECRET
              valueFrom:
                secretKeyRef: {name: livegate, key: token-secret, optional: true}
            - {name: LIVEGATE_SHUTDOWN_DELAY_SECONDS, value: "10"}
            # A second or two of work: past that, a prompt 503 is better than a wait.
            - {name: LIVEGATE_MAX_QUEUE, value: "32"}
          # The CPU limit also sets the number of workers.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
