{{- with .Values.training }}
{{- if .enabled }}
{{- $it := list $ "training" }}
{{- $settings := list . $.Values.image $.Values.model.store $.Values.model.secret $.Values.serviceAccountName $.Chart.Version }}
{{- /* Only when it is set, so that a Job from a chart without this value keeps its name and runs on. */}}
{{- with $.Values.runtimeClassName }}{{ $settings = append $settings . }}{{ end }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be edited, so other settings make another Job.
  name: {{ include "vga.name" $ | trunc 48 }}-train-{{ $settings | toJson | sha256sum | trunc 8 }}
  labels: {{- include "vga.labels" $it | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "vga.labels" $it | nindent 8 }}
    spec:
      {{- include "vga.pod" $it | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: train
          {{- include "vga.container" (list $ "trainer") | nindent 10 }}
          {{- $gpus := dig "limits" "nvidia.com/gpu" 1 .resources | int }}
          {{- if gt $gpus 1 }}
          command: [accelerate, launch, --multi_gpu, --num_processes={{ $gpus }}, --module, app.cli]
          {{- end }}
          args: {{ concat (list "train" (required "training.config must be set." .config)) .extraArgs | toJson }}
          workingDir: /data
          env:
            # The default store is under HOME, which ends with the pod.
            - {name: VGA_STORE, value: {{ $.Values.model.store | default "/data/store" | quote }}}
          {{- include "vga.modelSecret" $ | nindent 10 }}
          resources: {{ toJson .resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ required "training.claim must be set." .claim | quote }}}
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}
{{- end }}
{{- end }}
