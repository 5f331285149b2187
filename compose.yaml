# One broker and one instance, for a trial on one machine. There is no token, so both ports stay on loopback.
name: context-compactor

services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data

  compactor:
    build: .
    image: context-compactor:0.2.0
    depends_on: [kafka]
    restart: on-failure
    stop_grace_period: 60s
    ports:
      - 127.0.0.1:8080:8080
    environment:
      COMPACTOR_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
      COMPACTOR_KAFKA_CONNECT_TIMEOUT: 2m
      COMPACTOR_HTTP_HOST: 0.0.0.0
      COMPACTOR_PROCESSOR_INSTANCE_ID: compose
      COMPACTOR_TOPICS_PARTITIONS: 2
      JAVA_OPTS: -Xmx768m
      # For summaries by a model:
      # COMPACTOR_SUMMARIZERS_DEFAULT_BASE_URL: https://api.openai.com/v1
      # COMPACTOR_SUMMARIZERS_DEFAULT_MODEL: gpt-5.4-mini
      # COMPACTOR_SUMMARIZERS_DEFAULT_API_KEY_ENV: OPENAI_API_KEY
      # OPENAI_API_KEY: ${OPENAI_API_KEY}
    mem_limit: 1536m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # RocksDB and the codecs unpack their libraries here.
    tmpfs: ["/tmp:exec,mode=1777"]
    volumes:
      - state:/var/lib/compactor

volumes:
  kafka:
  state:
