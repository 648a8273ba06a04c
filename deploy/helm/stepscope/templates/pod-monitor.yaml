{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stepscope.prometheusLabels" . | nindent 4 }}
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {stepscope/inject: "true"}
  sampleLimit: {{ int .Values.podMonitor.sampleLimit }}
  {{- /* A pod matches one of the two endpoints, depending on whether its IP is its node's. */}}
  podMetricsEndpoints:
    {{- range $hostNetwork := list false true }}
    - interval: {{ $.Values.podMonitor.interval }}
      {{- with $.Values.podMonitor.endpoint }}{{ toYaml . | nindent 6 }}{{ end }}
      relabelings:
        - action: keep
          sourceLabels: [__meta_kubernetes_pod_container_name]
          regex: stepscope
        - action: {{ ternary "keepequal" "dropequal" $hostNetwork }}
          sourceLabels: [__meta_kubernetes_pod_ip]
          targetLabel: __meta_kubernetes_pod_host_ip
        {{- if $hostNetwork }}
        {{- /* Another pod on the node may have bound the port. This path then returns 404 instead of that pod's metrics. */}}
        - sourceLabels: [__meta_kubernetes_pod_uid]
          replacement: /metrics/$1
          targetLabel: __metrics_path__
        {{- end }}
        - replacement: {{ int $.Values.sidecar.port | quote }}
          targetLabel: __tmp_port
        - sourceLabels: [__meta_kubernetes_pod_annotation_stepscope_port]
          regex: ([0-9]+)
          targetLabel: __tmp_port
        - sourceLabels: [__meta_kubernetes_pod_ip, __tmp_port]
          regex: ([0-9.]+);(.+)
          replacement: $1:$2
          targetLabel: __address__
        - sourceLabels: [__meta_kubernetes_pod_ip, __tmp_port]
          regex: (.*:.*);(.+)
          replacement: "[$1]:$2"
          targetLabel: __address__
        - replacement: stepscope
          targetLabel: job
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
        {{- range $metricLabel, $podLabel := $.Values.podMonitor.podLabels }}
        - sourceLabels: [__meta_kubernetes_pod_label_{{ regexReplaceAll "[^a-zA-Z0-9_]" $podLabel "_" }}]
          targetLabel: {{ $metricLabel | quote }}
        {{- end }}
    {{- end }}
{{- end }}
