# Every optional part of the chart, turned on. Replace the names, and create the Secrets first.
image:
  repository: registry.example.com/context-compactor

kafka:
  bootstrapServers: kafka-bootstrap.kafka:9093
  config:
    metadata.max.age.ms: 120000
  tls:
    enabled: true
    ca: {name: kafka-ca, key: ca.crt}
  sasl:
    mechanism: SCRAM-SHA-512
    jaasConfig: {name: kafka-processor, key: sasl.jaas.config}
    workerJaasConfig: {name: kafka-worker, key: sasl.jaas.config}

auth:
  tokens:
    - secret: {name: compactor-tokens, key: operator}
    - secret: {name: compactor-tokens, key: acme}
      prefix: acme/
      summarizers: [default]

tls:
  secret: compactor-pods-tls
ca: {name: compactor-pods-tls, key: ca.crt}

config:
  erase_within: 3d
  tenants:
    acme/: {requests_per_second: 200, summary_tokens_per_hour: 5000000}
  topics:
    prefix: prod-
    partitions: 24
    replication_factor: 3
  processor:
    threads: 2
  summarizers:
    default:
      api: responses
      base_url: https://api.openai.com/v1
      model: gpt-5.4-mini
      fallback: local

apiKeys:
  default: {name: openai, key: api-key}

processor:
  replicas: 3
  resources:
    requests: {cpu: "2", memory: 4Gi}
    limits: {memory: 4Gi}
  rocksdbMemory: 1.5Gi

persistence:
  size: 100Gi
  storageClass: ssd

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 12
  prometheusUrl: http://prometheus-operated.monitoring:9090

ingress:
  enabled: true
  className: nginx
  host: compactor.example.com
  tlsSecret: compactor-tls
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-body-size: 32m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "330"

networkPolicy:
  enabled: true
  from:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [agents, ingress-nginx, monitoring]}
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kafka}
    - ports:
        - port: 443

serviceMonitor:
  enabled: true
  labels: {release: monitoring}
prometheusRule:
  enabled: true
  labels: {release: monitoring}
dashboard:
  enabled: true
