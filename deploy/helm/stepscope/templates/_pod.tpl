{{/*
Everything that is injected into a training pod. The admission policy, the Kyverno policy and the
kustomize component are generated from this template.

The sidecar has no probes, which would delay the trainer or gate the pod's readiness. It declares no
port: with hostNetwork that becomes a host port, and a second pod could not be scheduled on the node.
*/}}
{{- define "stepscope.pod" -}}
{{- $repository := required "set image.repository to the repository where you pushed the stepscope image" .Values.image.repository }}
{{- $segments := "/stepscope/segments" }}
{{- $library := "/stepscope/lib" }}
sidecar:
  name: stepscope
  image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  restartPolicy: Always
  command: [/bin/sidecar]
  {{- if .Values.sidecar.webConfigSecret }}
  args: [--web.config.file=/etc/stepscope/web.yaml]
  {{- end }}
  {{- /* The kubelet starts the trainer only after this hook. A hook that failed would block it. */}}
  lifecycle:
    postStart:
      exec:
        command: [/bin/sh, -c, "/bin/stepscope install-library {{ $library }} || true"]
  env:
    - {name: STEPSCOPE_DIR, value: {{ $segments }}}
    - {name: DEFAULT_PORT, value: {{ .Values.sidecar.port | int | quote }}}
    - {name: POD_PORT, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['stepscope/port']"}}}
    - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
  resources:
    {{- range list "requests" "limits" }}
    {{ . }}: {cpu: {{ $.Values.sidecar.cpu }}, memory: {{ $.Values.sidecar.memory }}}
    {{- end }}
  securityContext:
    runAsNonRoot: true
    {{- /* Without these, a pod's own runAsUser: 0 would apply, and the sidecar could not start. */}}
    {{- with .Values.sidecar.user }}
    runAsUser: {{ int . }}
    runAsGroup: {{ int . }}
    {{- end }}
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  volumeMounts:
    - {name: stepscope-segments, mountPath: {{ $segments }}}
    - {name: stepscope-library, mountPath: {{ $library }}}
    - {name: stepscope-settings, mountPath: /etc/stepscope, readOnly: true}
volumes:
  - {name: stepscope-segments, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
  - {name: stepscope-library, emptyDir: {medium: Memory, sizeLimit: 32Mi}}
  - name: stepscope-settings
    projected:
      sources:
        - configMap: {name: {{ .Values.sidecar.settingsConfigMap | quote }}, optional: true}
        {{- with .Values.sidecar.webConfigSecret }}
        - secret: {name: {{ . | quote }}, optional: true}
        {{- end }}
trainer:
  env:
    - {name: CUDA_INJECTION64_PATH, value: {{ $library }}/libstepscope.so}
    - {name: NVTX_INJECTION64_PATH, value: {{ $library }}/libstepscope.so}
    - {name: STEPSCOPE_DIR, value: {{ $segments }}}
  volumeMounts:
    - {name: stepscope-segments, mountPath: {{ $segments }}}
    - {name: stepscope-library, mountPath: {{ $library }}, readOnly: true}
{{- end }}
