# Prometheus rules for a scrape job named `compactor` that covers processors and workers. The chart puts its release's
# labels in that matcher's place. The comment above each alert tells what to do about it.
groups:
  - name: context-compactor
    rules:
      # No processor reports. The API is down, and events wait in Kafka until its retention drops them. Read the last
      # line of a processor's log: it names the setting, topic or broker. If the pods are well, fix the scrape.
      - alert: CompactorDown
        expr: absent(compactor_stream_state{job="compactor"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No processor reports metrics.

      # One instance does not answer. Check its pod, node and volume. Others have taken its work, with less to spare.
      - alert: CompactorInstanceDown
        expr: up{job="compactor"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # An instance keeps ending. `kubectl logs --previous`. For `OOMKilled`, raise `nativeMemory` with the limit; for
      # `OutOfMemoryError`, the limit alone.
      - alert: CompactorRestarting
        expr: changes(process_start_time_seconds{job="compactor"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes."

      # A processor keeps rebalancing or restoring. Wait while `compactor_restore_remaining_records` falls. If
      # rebalances keep rising, find the instance that restarts or stalls.
      - alert: CompactorNotRunning
        expr: compactor_stream_state{job="compactor", state="running"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been rebalancing or restoring for 15 minutes."

      # Events wait, so contexts are late and writes time out. With busy threads, scale. With idle ones, look for a
      # restoring partition, slow commits, or a producer that leaves a transaction open on `conversation-events`.
      - alert: CompactorInputLag
        expr: max by (namespace, job) (compactor_input_lag_seconds{job="compactor"}) > 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The oldest unprocessed event has waited {{ $value | humanizeDuration }}."

      # Requests get 5xx, or 429 for another cause than a tenant's rate. See the `status` and `route` labels and the errors in
      # schemas/openapi.yaml. If requests under way are at their limits, add processors; otherwise look at lag and restoration.
      - alert: CompactorHttpErrors
        expr: |-
          sum by (namespace, job) (
              rate(compactor_http_requests_seconds_count{job="compactor", status=~"429|5.."}[5m])
              or -rate(compactor_tenant_refused_requests_total{job="compactor"}[5m]))
            / sum by (namespace, job) (rate(compactor_http_requests_seconds_count{job="compactor"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of HTTP requests fail or are turned away."

      # A client sends bad events. Find the code in `compactor_rejections_total`, and the sender in `rejected-events`.
      - alert: CompactorEventsRejected
        expr: |-
          sum by (namespace, job) (rate(compactor_events_total{job="compactor", outcome="rejected"}[10m]))
            / sum by (namespace, job) (rate(compactor_events_total{job="compactor"}[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of events are rejected."

      # A session has waited long. It is cut without a summary when it fills. Check that workers run and can reach the
      # model, then their queues and failures.
      - alert: CompactorSummariesLate
        expr: max by (namespace, job) (compactor_oldest_pending_request_seconds{job="compactor"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A session has waited {{ $value | humanizeDuration }} for its summary."

      # Many calls to one summarizer fail. Look up the `type` label in schemas/asyncapi.yaml. Retries need nothing from
      # you; a `fallback` bridges an outage.
      - alert: CompactorSummarizerFailing
        expr: |-
          sum by (namespace, job, summarizer) (rate(compactor_summarizer_failures_total{job="compactor"}[10m]))
            / sum by (namespace, job, summarizer) (rate(compactor_summarizer_latency_seconds_count{job="compactor"}[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.summarizer }} fail."

      # A key is wrong or its credit is spent. Retrying will not help. Fix the key or the account. Sessions catch up at
      # their next retry.
      - alert: CompactorSummarizerRefused
        expr: |-
          sum by (namespace, job, summarizer, type) (
            increase(compactor_summarizer_failures_total{job="compactor", type=~"auth|quota"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The provider of {{ $labels.summarizer }} refuses calls: {{ $labels.type }}."

      # Contexts fit, but a digest stands in for a summary. Fix the summarizer. If it is only slow, lower
      # `policy.trigger_percent` to ask sooner.
      - alert: CompactorSessionsDegraded
        expr: sum by (namespace, job) (compactor_sessions_degraded{job="compactor"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} sessions run on a digest in place of a summary."

      # A provider would refuse these contexts. Read each one's `problem` in `GET /v1/sessions`. Its owner must unpin
      # items, shorten the instructions or tools, raise `context_window`, or compact if `auto_compact` is off.
      - alert: CompactorSessionsOverLimit
        expr: sum by (namespace, job) (compactor_sessions_over_limit{job="compactor"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} sessions have a context that exceeds their limit."

      # Deleted text may stay too long. The log names the cause. `scrub_stores` needs free disk; `roll_segments` needs
      # Kafka and the ACL for transactional ids.
      - alert: CompactorErasureFailing
        expr: |-
          sum by (namespace, job, chore) (
            increase(compactor_chore_failures_total{job="compactor", chore=~"scrub_stores|roll_segments"}[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.chore }} keeps failing, so deleted text may outlast erase_within."

      # A processor cannot read its offsets. Check the brokers, the network policy, the credentials and the ACLs.
      - alert: CompactorKafkaUnreachable
        expr: increase(compactor_chore_failures_total{job="compactor", chore="measure_lag"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its offsets from Kafka."

      # Garbage collection takes much of an instance's time. Raise the memory limit, or lower `http.max_bytes_in_flight`
      # or `worker.in_flight_bytes`.
      - alert: CompactorHeapPressure
        expr: sum by (namespace, job, instance) (rate(jvm_gc_pause_seconds_sum{job="compactor"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends {{ $value | humanizePercentage }} of its time in garbage collection."
