# Amazon MSK with provisioned brokers and IAM. Not run against MSK.
# Put aws-msk-iam-auth and the jars that it needs, or its one `-all` jar, in extra-jars/ before you build the image.
# The role needs these kafka-cluster actions:
#   the cluster                 Connect, WriteDataIdempotently
#   the seven topics            CreateTopic, DescribeTopic, ReadData, WriteData, DescribeTopicDynamicConfiguration,
#                               AlterTopicDynamicConfiguration
#   groups compactor*           AlterGroup, DescribeGroup
#   transactional ids, the same AlterTransactionalId, DescribeTransactionalId
kafka:
  bootstrapServers: b-1.CLUSTER.kafka.REGION.amazonaws.com:9098,b-2.CLUSTER.kafka.REGION.amazonaws.com:9098
  tls: {enabled: true}
  sasl: {mechanism: AWS_MSK_IAM}

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::ACCOUNT:role/compactor

config:
  topics: {replication_factor: 3}
