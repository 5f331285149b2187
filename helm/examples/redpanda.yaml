# Redpanda 25.2 or later, from its Helm chart, with SASL on and in this namespace. Not run against Redpanda.
# The Secret holds: org.apache.kafka.common.security.scram.ScramLoginModule required username="USER" password="PASSWORD";
# Keep Tiered Storage off for these topics, since erasure does not reach it.
kafka:
  bootstrapServers: redpanda.NAMESPACE.svc.cluster.local:9093
  tls:
    enabled: true
    ca: {name: redpanda-default-cert, key: ca.crt}
  sasl:
    mechanism: SCRAM-SHA-512
    jaasConfig: {name: redpanda-compactor, key: sasl.jaas.config}

config:
  topics: {replication_factor: 3}
