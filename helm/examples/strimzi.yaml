# Strimzi: a Kafka named my-cluster with a TLS and SCRAM listener on 9093, and two KafkaUsers, all in this namespace.
# Not run against Strimzi; the same kinds of Secret have run on Apache Kafka with TLS, SCRAM and the ACLs of docs/kafka.md.
# The processor's user also needs the rights to create the topics.
kafka:
  bootstrapServers: my-cluster-kafka-bootstrap:9093
  tls:
    enabled: true
    ca: {name: my-cluster-cluster-ca-cert, key: ca.crt}
  sasl:
    mechanism: SCRAM-SHA-512
    jaasConfig: {name: compactor-processor, key: sasl.jaas.config}
    workerJaasConfig: {name: compactor-worker, key: sasl.jaas.config}

config:
  topics: {replication_factor: 3}
