# For `promtool test rules`: an hour of a healthy service, of one with every trouble, and of none at all.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="compactor"}', values: 1+0x60}
      - {series: 'process_start_time_seconds{job="compactor"}', values: 5+0x60}
      - {series: 'compactor_stream_state{job="compactor", state="running"}', values: 1+0x60}
      - {series: 'compactor_input_lag_seconds{job="compactor"}', values: 1+0x60}
      - {series: 'compactor_http_requests_seconds_count{job="compactor", status="200"}', values: 0+100x60}
      - {series: 'compactor_http_requests_seconds_count{job="compactor", status="503"}', values: 0+1x60}
      - {series: 'compactor_http_requests_seconds_count{job="compactor", status="429"}', values: 0+50x60}
      - {series: 'compactor_tenant_refused_requests_total{job="compactor", tenant="acme/"}', values: 0+50x60}
      - {series: 'compactor_events_total{job="compactor", outcome="applied"}', values: 0+100x60}
      - {series: 'compactor_events_total{job="compactor", outcome="rejected"}', values: 0+1x60}
      - {series: 'compactor_oldest_pending_request_seconds{job="compactor"}', values: 40+0x60}
      - {series: 'compactor_summarizer_latency_seconds_count{job="compactor", summarizer="a"}', values: 0+10x60}
      - {series: 'compactor_summarizer_failures_total{job="compactor", summarizer="a", type="timeout"}', values: 0+1x60}
      - {series: 'compactor_summarizer_failures_total{job="compactor", summarizer="a", type="auth"}', values: 0+0x60}
      - {series: 'compactor_sessions_degraded{job="compactor"}', values: 0+0x50 3+0x10}
      - {series: 'compactor_sessions_over_limit{job="compactor"}', values: 0+0x60}
      - {series: 'compactor_chore_failures_total{job="compactor", chore="roll_segments"}', values: 0+0x30 1+0x30}
      - {series: 'compactor_chore_failures_total{job="compactor", chore="measure_lag"}', values: 0+0x58 1+0x2}
      - {series: 'jvm_gc_pause_seconds_sum{job="compactor"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples: []
  - interval: 1m
    input_series:
      - {series: 'up{job="compactor"}', values: 0+0x60}
      - {series: 'process_start_time_seconds{job="compactor"}', values: 5+60x60}
      - {series: 'compactor_stream_state{job="compactor", state="running"}', values: 0+0x60}
      - {series: 'compactor_input_lag_seconds{job="compactor"}', values: 90+0x60}
      - {series: 'compactor_http_requests_seconds_count{job="compactor", status="200"}', values: 0+100x60}
      - {series: 'compactor_http_requests_seconds_count{job="compactor", status="503"}', values: 0+20x60}
      - {series: 'compactor_events_total{job="compactor", outcome="applied"}', values: 0+100x60}
      - {series: 'compactor_events_total{job="compactor", outcome="rejected"}', values: 0+20x60}
      - {series: 'compactor_oldest_pending_request_seconds{job="compactor"}', values: 0+60x60}
      - {series: 'compactor_summarizer_latency_seconds_count{job="compactor", summarizer="a"}', values: 0+10x60}
      - {series: 'compactor_summarizer_failures_total{job="compactor", summarizer="a", type="timeout"}', values: 0+4x60}
      - {series: 'compactor_summarizer_failures_total{job="compactor", summarizer="a", type="auth"}', values: 0+1x60}
      - {series: 'compactor_sessions_degraded{job="compactor"}', values: 3+0x60}
      - {series: 'compactor_sessions_over_limit{job="compactor"}', values: 1+0x60}
      - {series: 'compactor_chore_failures_total{job="compactor", chore="roll_segments"}', values: 0+1x60}
      - {series: 'compactor_chore_failures_total{job="compactor", chore="measure_lag"}', values: 0+5x60}
      - {series: 'jvm_gc_pause_seconds_sum{job="compactor"}', values: 0+20x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="CompactorInstanceDown"}', value: 1}
          - {labels: '{alertname="CompactorRestarting"}', value: 1}
          - {labels: '{alertname="CompactorNotRunning"}', value: 1}
          - {labels: '{alertname="CompactorInputLag"}', value: 1}
          - {labels: '{alertname="CompactorHttpErrors"}', value: 1}
          - {labels: '{alertname="CompactorEventsRejected"}', value: 1}
          - {labels: '{alertname="CompactorSummariesLate"}', value: 1}
          - {labels: '{alertname="CompactorSummarizerFailing"}', value: 1}
          - {labels: '{alertname="CompactorSummarizerRefused"}', value: 1}
          - {labels: '{alertname="CompactorSessionsDegraded"}', value: 1}
          - {labels: '{alertname="CompactorSessionsOverLimit"}', value: 1}
          - {labels: '{alertname="CompactorErasureFailing"}', value: 1}
          - {labels: '{alertname="CompactorKafkaUnreachable"}', value: 1}
          - {labels: '{alertname="CompactorHeapPressure"}', value: 1}
  - interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="CompactorDown"}', value: 1}
