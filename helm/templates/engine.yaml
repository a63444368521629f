{{- $it := list . "engine" }}
{{- $name := include "vga.engineName" . }}
{{- /* A stopping engine leaves DNS at once, but CoreDNS caches an answer for up to 30 seconds. */}}
{{- $preStop := 35 }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "vga.labels" $it | nindent 4 }}
spec:
  {{- if not .Values.engine.autoscaling.enabled }}
  replicas: {{ .Values.engine.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ include "vga.rolloutSeconds" . }}
  # Time for gateways to find a new engine and take over, before an old one stops.
  minReadySeconds: 90
  strategy:
    rollingUpdate: {{ toJson .Values.engine.rollingUpdate }}
  selector:
    matchLabels: {{- include "vga.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "vga.labels" $it | nindent 8 }}
    spec:
      {{- include "vga.pod" $it | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $preStop .Values.timeoutSeconds 15 }}
      initContainers:
        # Pulls and verifies a store version, then writes the `vllm serve` command that loads it.
        - name: model
          {{- include "vga.container" (list . "gateway") | nindent 10 }}
          command: [sh, -ec, '{ printf "exec "; vga engine --gpu --dry-run -- "$@"; } > /models/serve.sh', sh]
          args:
            - --host=0.0.0.0
            - --shutdown-timeout={{ .Values.timeoutSeconds }}
            {{- range .Values.engine.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: XDG_CACHE_HOME, value: /models}
            {{- include "vga.modelEnv" . | nindent 12 }}
          {{- include "vga.modelSecret" . | nindent 10 }}
          resources:
            requests: {cpu: 1, memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
            {{- include "vga.storeMount" . | nindent 12 }}
      containers:
        - name: engine
          {{- include "vga.container" $it | nindent 10 }}
          command: [sh, /models/serve.sh]
          {{- with .Values.engine.env }}
          env: {{- include "vga.env" . | indent 12 }}
          {{- end }}
          {{- if contains "/" .Values.model.name }}
          {{- include "vga.modelSecret" . | nindent 10 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8001}
          resources: {{ toJson .Values.engine.resources }}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div (include "vga.startupSeconds" .) 5 }}
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            preStop:
              exec: {command: [sleep, "{{ $preStop }}"]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: models, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: {{ .Values.engine.sharedMemory }}}}
        {{- include "vga.storeVolume" . | nindent 8 }}
---
# Headless: the gateway chooses among the addresses itself, by screen.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "vga.labels" $it | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "vga.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 8001, targetPort: http}
---
{{ include "vga.disruptionBudget" $it }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "vga.labels" $it | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "vga.selector" $it | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 8001, protocol: TCP}
      from:
        - podSelector:
            matchLabels: {{- include "vga.selector" (list . "gateway") | nindent 14 }}
        {{- if .Values.monitoring.serviceMonitor }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .Values.monitoring.namespace }}}
          podSelector:
            matchLabels: {app.kubernetes.io/name: {{ quote .Values.monitoring.podName }}}
        {{- end }}
{{- end }}
