{{- $name := include "vga.name" . }}
{{- /* Later than the gateway's deadline, so that callers get its error and not the proxy's. */}}
{{- $timeout := add .Values.timeoutSeconds 10 }}
{{- with .Values.ingress }}
{{- if .enabled }}
{{- /* ingress-nginx is retired, but a cluster that still runs it would refuse a body over 1 MB without these. */}}
{{- $nginx := dict
  "nginx.ingress.kubernetes.io/proxy-body-size" (printf "%vm" $.Values.maxBodyMb)
  "nginx.ingress.kubernetes.io/proxy-read-timeout" (toString $timeout)
  "nginx.ingress.kubernetes.io/proxy-send-timeout" (toString $timeout)
  "nginx.ingress.kubernetes.io/proxy-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "vga.labels" (list $ "gateway") | nindent 4 }}
  annotations: {{- mergeOverwrite $nginx .annotations | toYaml | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {secretName: {{ quote .tlsSecret }}, hosts: [{{ quote .host }}]}
  {{- end }}
  rules:
    - host: {{ required "ingress.host must be set." .host | quote }}
      http:
        paths:
          {{- range $.Values.paths }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {name: http}}
          {{- end }}
{{- end }}
{{- end }}
{{- with .Values.httpRoute }}
{{- if .enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ $name }}
  labels: {{- include "vga.labels" (list $ "gateway") | nindent 4 }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  {{- with .hostnames }}
  hostnames: {{ toJson . }}
  {{- end }}
  rules:
    - matches:
        {{- range $.Values.paths }}
        - path: {type: PathPrefix, value: {{ quote . }}}
        {{- end }}
      timeouts: {request: {{ $timeout }}s}
      backendRefs:
        - {name: {{ $name }}, port: 8000, weight: {{ sub 100 .canary.percent }}}
        {{- if .canary.percent }}
        - {name: {{ quote .canary.service }}, port: 8000, weight: {{ .canary.percent }}}
        {{- end }}
{{- end }}
{{- end }}
