groups:
  - name: livegate
    rules:
      - alert: LivegateNoReplicaReady
        expr: absent(livegate_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready, so nobody can be checked.

      - alert: LivegateReplicaDown
        expr: up{job="livegate"} == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: A replica does not answer, or refuses the key of Prometheus.

      # A counter is born at 1, which increase() does not see: hence the second line.
      - alert: LivegateInternalErrors
        expr: >-
          count(increase(livegate_requests_total{code="internal"}[10m]) > 0
          or livegate_requests_total{code="internal"} unless livegate_requests_total offset 10m)
        labels: {severity: warning}
        annotations:
          summary: Calls fail with an internal error. The log has the stack.

      - alert: LivegateOverloaded
        expr: >-
          sum(rate(livegate_requests_total{code="overloaded"}[5m]))
          / sum(rate(livegate_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls are refused for lack of room. Add replicas.

      - alert: LivegateQueueSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(livegate_stage_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Work waits over a second for a thread at p99. Add replicas.

      - alert: LivegateManyRetries
        expr: >-
          sum(rate(livegate_verdicts_total{verdict="retry"}[15m]))
          / sum(rate(livegate_verdicts_total[15m])) > 0.3
          and sum(increase(livegate_verdicts_total[15m])) > 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 30% of captures cannot be judged. The reasons point to a camera or its light.

      - alert: LivegateManySpoofs
        expr: >-
          sum(rate(livegate_verdicts_total{verdict="spoof"}[15m]))
          / sum(rate(livegate_verdicts_total[15m])) > 0.3
          and sum(increase(livegate_verdicts_total[15m])) > 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 30% of verdicts are spoof. It is an attack, or a camera that the model misjudges.

      - alert: LivegateManyUnauthorized
        expr: sum(rate(livegate_requests_total{code="unauthorized"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over one call a second has no valid key or token.

      - alert: LivegateMixedModels
        expr: count(count by (name, version) (livegate_model_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Replicas serve different bundles, so one capture can get two verdicts.
