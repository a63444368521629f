image:
  # No image is published. Build the Dockerfile's targets and push them as REGISTRY/vga-TARGET:TAG.
  registry: ""
  # The chart's appVersion by default.
  tag: ""
  pullSecrets: []

model:
  # NAME@VERSION in the store, or a Hugging Face id. An alias is refused, since a rollback could not restore it.
  # The default points at what it is asked for, which stock LLaVA does not. Serve it until you have a VGA-7b.
  name: Qwen/Qwen3-VL-8B-Instruct
  # For NAME@VERSION, one of these: s3://BUCKET/PREFIX, or a PersistentVolumeClaim with the store at its root.
  store: ""
  storeClaim: ""
  # A Secret whose keys become environment variables where the model is fetched: AWS_*, HF_TOKEN.
  secret: ""

# An existing Secret. The key holds the callers' API keys, separated by commas.
apiKeys:
  secret: vga-api-keys
  key: keys

# An existing ServiceAccount, such as one with a cloud role that reads the bucket.
serviceAccountName: ""

# An existing RuntimeClass for engines and the training Job, where NVIDIA's runtime is not the nodes' default.
runtimeClassName: ""

# The gateway's limits. The Ingress, the HTTPRoute and the time that a stopping pod gets follow them.
maxBodyMb: 64
timeoutSeconds: 300

gateway:
  # Two for each engine; see the capacity plan in docs/reference/cluster.md.
  replicas: 2
  # More VGA_* settings.
  env:
    VGA_ENGINE_TIMEOUT: "60"
  resources:
    requests: {cpu: 2, memory: 2Gi}
    limits: {memory: 4Gi}
  nodeSelector: {}
  tolerations: []
  # A HorizontalPodAutoscaler.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 16
    cpuPercent: 70

engine:
  replicas: 1
  # vLLM flags. They win over the A100 flags of `vga engine`.
  extraArgs: []
  # The image needs NVIDIA's driver R580. On R535 or R570, set VLLM_ENABLE_CUDA_COMPATIBILITY: 1.
  env: {}
  resources:
    requests: {cpu: 6, memory: 32Gi, ephemeral-storage: 30Gi}
    limits: {nvidia.com/gpu: 1, memory: 48Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  sharedMemory: 8Gi
  # The time to load the model, and the time added when vLLM first fetches a Hugging Face id: 18 GB at 10 MB/s.
  startupSeconds: 600
  downloadSeconds: 1800
  # An upgrade waits for a free GPU. With none to spare, swap these two.
  rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  # A KEDA ScaledObject. It needs monitoring.serviceMonitor.
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 8
    # Running plus waiting requests.
    requestsPerEngine: 8
    prometheusUrl: http://prometheus-operated.monitoring.svc:9090

# Only gateways, and Prometheus when it scrapes, may reach an engine. Whoever reaches one can kill it.
networkPolicy:
  enabled: true

monitoring:
  # The first two need the Prometheus Operator. The dashboard is a ConfigMap for Grafana's sidecar.
  serviceMonitor: false
  alerts: false
  dashboard: false
  # The labels by which your Prometheus selects ServiceMonitors and rules.
  labels: {}
  # Where Prometheus runs, for the NetworkPolicy.
  namespace: monitoring
  podName: prometheus
  # The 95th percentile above which an alert fires.
  slowSeconds: 8

# The paths that an HTTPRoute or Ingress exposes. `/` adds the playground, and /metrics, which needs no key.
paths: [/v1]

# For the Gateway API. Prefer it to an Ingress, which has no field for a timeout or a canary.
httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []
  # Another release's Service in this namespace, and its share of the requests.
  canary:
    service: ""
    percent: 0

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  # Your controller's, to allow maxBodyMb and timeoutSeconds and not to buffer replies.
  annotations: {}

# A Job that runs `vga train CONFIG` in the root of a PersistentVolumeClaim.
# The result goes to model.store, or else to the claim's folder `store`.
training:
  enabled: false
  claim: ""
  config: ""
  extraArgs: []
  resources:
    requests: {cpu: 8, memory: 64Gi, ephemeral-storage: 30Gi}
    limits: {nvidia.com/gpu: 1, memory: 96Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
