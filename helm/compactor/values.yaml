# Every value of the chart is described here, and only here. docs/operations.md tells how to use them.
# The chart refuses unknown, contradictory and unsafe values by name.
# A reference to a Secret is {name: SECRET, key: KEY}. The Secret must exist in the release's namespace.
# Pods restart by themselves when the image, config, files or a variable changes. They follow a Secret's new content without
# a restart, except for secretRefs and an OAUTHBEARER or AWS_MSK_IAM login: run `kubectl rollout restart` for those.

# Replace the chart's name, or the whole start of every object's name.
nameOverride: ""
fullnameOverride: ""

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: context-compactor
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:... wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

kafka:
  # Brokers as host:port, separated by commas.
  bootstrapServers: kafka:9092
  # Properties for every client, such as client.rack. They land in a ConfigMap, so secrets are refused.
  config: {}
  tls:
    enabled: false
    # A Secret's key with the brokers' CA as PEM. Empty: the JVM's trust store.
    ca: {}
    # For mutual TLS: Secrets' keys with the client's certificate chain and its unencrypted PKCS #8 key, as PEM.
    certificate: {}
    privateKey: {}
  sasl:
    # SCRAM-SHA-256, SCRAM-SHA-512, PLAIN, OAUTHBEARER or AWS_MSK_IAM. The last three need TLS. Empty: no SASL.
    mechanism: ""
    # A Secret's key with the whole value of sasl.jaas.config. AWS_MSK_IAM needs none, but needs extraJars.
    jaasConfig: {}
    # Another one for the workers, which need fewer rights. Empty: jaasConfig.
    workerJaasConfig: {}

auth:
  # Bearer tokens of the HTTP API. prefix, scope and summarizers are optional, and mean what they do in http.tokens.
  #   - secret: {name: compactor-tokens, key: acme}
  #     prefix: acme/
  #     scope: write
  #     summarizers: [default]
  # To rotate a token, add the new one to its Secret as a second line, move the clients, and then remove the old line.
  tokens: []
  # While there are no tokens, the chart makes one for all sessions and keeps it across upgrades. A tool that renders
  # without the cluster, as Argo CD does, would make a new one each time: give it tokens.
  generateToken: true
  # Run with no token at all: whoever reaches the Service can read and delete every session.
  allowAnonymous: false

# HTTPS in every pod: for the API, between processors, and for the probes, the monitor and the test. An ingress
# controller must be told so, by an annotation such as nginx.ingress.kubernetes.io/backend-protocol: HTTPS.
tls:
  # The name of a Secret of type kubernetes.io/tls. Its certificate must name NAME.NAMESPACE.svc and
  # *.NAME-processor.NAMESPACE.svc, where NAME is the release's full name. Empty: plain HTTP.
  secret: ""

# A Secret's key with private certificate authorities as PEM: those of tls.secret, of models and of a proxy that opens TLS.
ca: {}

# A volume with jars for the class path, such as MSK's IAM login: {persistentVolumeClaim: {claimName: jars}}.
# It hides those that the image has from the folder extra-jars of its build.
extraJars: {}

# The service's own settings, as in docs/configuration.md. The chart refuses those that it sets from other values.
# The service checks these keys when it starts: a wrong one ends the new pod with exit code 2, and the rollout stops.
# Choose topics.partitions and topics.prefix before the first start. Releases on one Kafka cluster need different
# prefixes. To change the count, install a second release with another prefix, and start new sessions there.
# A changed policy applies to new sessions. Name a new summarizer in policies only once every pod has it.
config:
  log:
    format: json

# A Secret's key with the API key of each summarizer in config.summarizers. Processors get them too, for the OpenAI API.
#   default: {name: openai, key: api-key}
apiKeys: {}

# A Secret's key with the API key of an entry of config.upstreams. Without one, the proxy passes each client's own key on.
#   anthropic: {name: anthropic, key: api-key}
upstreamKeys: {}

# Further files by name, such as a prompt. The settings find them at config/NAME.
files: {}

# Further variables of all containers: NAME: value, and NAME: {name: SECRET, key: KEY}.
# Calls to models honour HTTPS_PROXY and NO_PROXY.
# A variable of secretRefs serves any setting that names one, such as config.gateway.api_key_env.
env: {}
secretRefs: {}

# Of HTTP in every pod.
port: 8080

# The StatefulSet that holds the sessions and serves the API.
processor:
  replicas: 2
  # The memory limit is required, as a number of Mi, Gi, M or G. The heap gets what is left of it after rocksdbMemory
  # and nativeMemory, and must come to 384Mi or more.
  # Set no CPU limit: a thread that stalls for 10 s loses its transaction.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}
  # RocksDB's caches, indexes and write buffers, for all partitions together.
  rocksdbMemory: 512Mi
  # Left for the JVM's code, threads and buffers.
  nativeMemory: 512Mi
  # Options of the JVM, other than the heap's size.
  javaOptions: [-XX:+UseG1GC]
  # Must cover the five seconds in which the Service drops the pod, http.shutdown_grace, and closing the stores.
  terminationGracePeriodSeconds: 60
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # Each gets a selector for the role's pods, unless it has one.
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}

# The Deployment that calls the summarizers. Its keys mean what the processor's do.
worker:
  # Ignored with autoscaling. 0 is for those who run a worker of their own.
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 1Gi}
  nativeMemory: 320Mi
  javaOptions: [-XX:+UseG1GC]
  # Must cover worker.shutdown_grace.
  terminationGracePeriodSeconds: 45
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  topologySpreadConstraints:
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}

# A volume for each processor's RocksDB. Without one, a pod that is replaced restores its partitions from Kafka.
# Kubernetes lets none of these change on an existing StatefulSet. To grow the volumes, grow each claim, run
# `kubectl delete statefulset compactor-processor --cascade=orphan`, which keeps the pods and the claims, and upgrade
# with the new size. If a volume is damaged, delete its claim and its pod. The chart deletes a removed processor's volume.
persistence:
  enabled: true
  size: 20Gi
  # Empty: the cluster's default class.
  storageClass: ""

# Scales the workers with KEDA, by the number of sessions that wait for a summary. It needs serviceMonitor.
# A model outage also makes sessions wait, so maxReplicas workers run then. Processors have no autoscaler, since each
# change moves state.
autoscaling:
  enabled: false
  minReplicas: 1
  # At most config.topics.partitions.
  maxReplicas: 6
  # Waiting sessions for each worker. Keep it below the summarizers' concurrency.
  pendingPerWorker: 48
  # Required, such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""
  # If Prometheus asks for credentials, a TriggerAuthentication and its kind: {name: prometheus, modes: bearer}.
  authenticationRef: {}

# One for each role.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Of the API. Any type but ClusterIP needs tokens.
service:
  type: ClusterIP
  port: 8080
  annotations: {}

# Needs tokens.
ingress:
  enabled: false
  className: ""
  annotations: {}
  host: ""
  # Prefixes. With config.upstreams, /v1 brings /proxy along. / adds the inspector, and also /metrics, which asks for no token.
  paths: [/v1]
  # The name of a Secret of type kubernetes.io/tls. Required, unless tlsElsewhere says that TLS ends in another place.
  tlsSecret: ""
  tlsElsewhere: false

networkPolicy:
  enabled: false
  # The peers that may reach the pods besides the release's own: agents, the ingress controller and Prometheus.
  # The default is the release's namespace.
  from:
    - podSelector: {}
  # Egress rules for Kafka and the summarizers. DNS and the release's own pods are added. Empty: egress is open.
  egress: []

# For the Prometheus operator. labels are what your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The rules of files/alerts.yaml, for this release. It needs serviceMonitor.
prometheusRule:
  enabled: false
  labels: {}
  # Names of alerts to leave out.
  disabled: []

# files/dashboard.json as a ConfigMap, with the labels that Grafana's sidecar looks for.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# The pods never call the Kubernetes API. An account of their own is for workload identity.
serviceAccount:
  create: true
  # Empty: the release's full name, or `default` if none is created.
  name: ""
  annotations: {}

# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}

# The timing of each probe. Startup and liveness ask /healthz, and readiness asks /readyz.
probes:
  startup: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90}
  liveness: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
  readiness: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}

# Of all pods, as Kubernetes writes them.
extraVolumes: []
extraVolumeMounts: []
