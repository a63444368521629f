{{/* Helpers that belong to one component take (list $ "COMPONENT"). */}}

{{/* The gateway's Service, and the stem of every other name. A release's name has up to 53 characters. */}}
{{- define "vga.name" -}}
{{ regexMatch "^vga($|-)" .Release.Name | ternary "" "vga-" }}{{ .Release.Name | replace "." "-" }}
{{- end }}

{{- define "vga.engineName" -}}
{{- $name := printf "%s-engine" (include "vga.name" .) }}
{{- if gt (len $name) 63 }}{{ fail "The release's name is too long: use up to 52 characters." }}{{ end }}
{{- $name }}
{{- end }}

{{- define "vga.selector" -}}
app.kubernetes.io/name: vga
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "vga.labels" -}}
{{ include "vga.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* The labels that the ServiceMonitor gives a component's series. */}}
{{- define "vga.series" -}}
{{- $ := first . -}}
namespace="{{ $.Release.Namespace }}",job="{{ include (eq (last .) "engine" | ternary "vga.engineName" "vga.name") $ }}"
{{- end }}

{{/* What every pod has: the restricted profile, and its place. */}}
{{- define "vga.pod" -}}
{{- $ := first . -}}
automountServiceAccountToken: false
# A Service named vga or vllm would otherwise set VGA_PORT or VLLM_PORT to a URL.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 2000
  runAsGroup: 2000
  fsGroup: 2000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with $.Values.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- if and $.Values.runtimeClassName (has (last .) (list "engine" "training")) }}
runtimeClassName: {{ quote $.Values.runtimeClassName }}
{{- end }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with get $.Values (last .) }}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
{{- end }}
{{- end }}

{{/* What every container has. The component is a target of the Dockerfile. */}}
{{- define "vga.container" -}}
{{- $ := first . -}}
image: "{{ with $.Values.image.registry }}{{ . }}/{{ end }}vga-{{ last . }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "vga.env" -}}
{{- range $name, $value := . }}
- {name: {{ quote $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end }}

{{- define "vga.apiKeyEnv" -}}
- name: VGA_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote .Values.apiKeys.secret }}, key: {{ quote .Values.apiKeys.key }}}
{{- end }}

{{- define "vga.modelEnv" -}}
- {name: VGA_MODEL, value: {{ quote .Values.model.name }}}
{{- with .Values.model.storeClaim | empty | ternary .Values.model.store "/store" }}
- {name: VGA_STORE, value: {{ quote . }}}
{{- end }}
{{- end }}

{{- define "vga.modelSecret" -}}
{{- with .Values.model.secret -}}
envFrom:
  - secretRef: {name: {{ quote . }}}
{{- end }}
{{- end }}

{{- define "vga.storeMount" -}}
{{- if .Values.model.storeClaim -}}
- {name: store, mountPath: /store, readOnly: true}
{{- end }}
{{- end }}

{{- define "vga.storeVolume" -}}
{{- with .Values.model.storeClaim -}}
- name: store
  persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
{{- end }}
{{- end }}

{{- define "vga.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "vga.name" (first .) }}-{{ last . }}
  labels: {{- include "vga.labels" . | nindent 4 }}
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {{- include "vga.selector" . | nindent 6 }}
{{- end }}

{{/* vLLM fetches a Hugging Face id under its startup probe. The init container, which has none, pulls a version. */}}
{{- define "vga.startupSeconds" -}}
{{ add .Values.engine.startupSeconds (contains "/" .Values.model.name | ternary .Values.engine.downloadSeconds 0) }}
{{- end }}

{{/* The two Deployments wait for each other, and each engine for a node, an image and its weights. */}}
{{- define "vga.rolloutSeconds" -}}
{{ add 3600 (include "vga.startupSeconds" .) }}
{{- end }}
