# Prometheus rules for a scrape job named `compactor` that covers processors and workers. The chart puts its release's
# labels in that matcher's place. docs/operations.md tells what to do about each alert.
groups:
  - name: context-compactor
    rules:
      - alert: CompactorDown
        expr: absent(compactor_stream_state{job="compactor"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No processor reports metrics.

      - alert: CompactorInstanceDown
        expr: up{job="compactor"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: CompactorRestarting
        expr: changes(process_start_time_seconds{job="compactor"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes."

      - alert: CompactorNotRunning
        expr: compactor_stream_state{job="compactor", state="running"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been rebalancing or restoring for 15 minutes."

      - alert: CompactorInputLag
        expr: max by (namespace, job) (compactor_input_lag_seconds{job="compactor"}) > 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The oldest unprocessed event has waited {{ $value | humanizeDuration }}."

      - alert: CompactorHttpErrors
        expr: |-
          sum by (namespace, job) (rate(compactor_http_requests_seconds_count{job="compactor", status=~"429|5.."}[5m]))
            / sum by (namespace, job) (rate(compactor_http_requests_seconds_count{job="compactor"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of HTTP requests fail or are turned away."

      - alert: CompactorEventsRejected
        expr: |-
          sum by (namespace, job) (rate(compactor_events_total{job="compactor", outcome="rejected"}[10m]))
            / sum by (namespace, job) (rate(compactor_events_total{job="compactor"}[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of events are rejected."

      - alert: CompactorSummariesLate
        expr: max by (namespace, job) (compactor_oldest_pending_request_seconds{job="compactor"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A session has waited {{ $value | humanizeDuration }} for its summary."

      - alert: CompactorSummarizerFailing
        expr: |-
          sum by (namespace, job, summarizer) (rate(compactor_summarizer_failures_total{job="compactor"}[10m]))
            / sum by (namespace, job, summarizer) (rate(compactor_summarizer_latency_seconds_count{job="compactor"}[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.summarizer }} fail."

      - alert: CompactorSummarizerRefused
        expr: |-
          sum by (namespace, job, summarizer, type) (
            increase(compactor_summarizer_failures_total{job="compactor", type=~"auth|quota"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The provider of {{ $labels.summarizer }} refuses calls: {{ $labels.type }}."

      - alert: CompactorSessionsDegraded
        expr: sum by (namespace, job) (compactor_sessions_degraded{job="compactor"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} sessions run on a digest in place of a summary."

      - alert: CompactorSessionsOverLimit
        expr: sum by (namespace, job) (compactor_sessions_over_limit{job="compactor"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} sessions have a context that exceeds their limit."

      - alert: CompactorErasureFailing
        expr: |-
          sum by (namespace, job, chore) (
            increase(compactor_chore_failures_total{job="compactor", chore=~"scrub_stores|roll_segments"}[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.chore }} keeps failing, so deleted text may outlast erase_within."

      - alert: CompactorKafkaUnreachable
        expr: increase(compactor_chore_failures_total{job="compactor", chore="measure_lag"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its offsets from Kafka."

      - alert: CompactorHeapPressure
        expr: sum by (namespace, job, instance) (rate(jvm_gc_pause_seconds_sum{job="compactor"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} spends {{ $value | humanizePercentage }} of its time in garbage collection."
