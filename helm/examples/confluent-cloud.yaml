# Confluent Cloud with an API key. Not run against Confluent Cloud.
# The Secret holds: org.apache.kafka.common.security.plain.PlainLoginModule required username="KEY" password="SECRET";
# For OAuth, set the mechanism OAUTHBEARER and kafka.config's sasl.oauthbearer.token.endpoint.url.
kafka:
  bootstrapServers: pkc-ID.REGION.PROVIDER.confluent.cloud:9092
  tls: {enabled: true}
  sasl:
    mechanism: PLAIN
    jaasConfig: {name: confluent, key: sasl.jaas.config}

config:
  # The cap of Basic and Standard clusters.
  limits: {max_record_bytes: 8388608}
  topics: {replication_factor: 3}
  # Keep it at 2d or more: segment.ms and max.compaction.lag.ms follow from it, and have minimums of hours there.
  erase_within: 7d
