# Amazon MSK Serverless. Not run against MSK; `config` has run on a broker that enforces the limits which AWS documents.
# msk.yaml tells of the jars and the role.
kafka:
  bootstrapServers: boot-ID.c1.kafka-serverless.REGION.amazonaws.com:9098
  tls: {enabled: true}
  sasl: {mechanism: AWS_MSK_IAM}

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::ACCOUNT:role/compactor

config:
  limits: {max_record_bytes: 8388608}
  # These cannot be set there, so AWS decides when deleted text leaves the topics.
  topics:
    unmanaged: [segment.ms, min.compaction.lag.ms, max.compaction.lag.ms, delete.retention.ms]
  # At most twice the brokers' delete.retention.ms, which is a day by default. Unread events are kept for 36 hours.
  erase_within: 2d
