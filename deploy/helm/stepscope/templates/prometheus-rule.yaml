{{- if .Values.prometheusRule.enabled }}
{{- $changes := .Values.prometheusRule.alerts | default dict }}
{{- $thresholdAtEnd := `> [0-9.]+\s*$` }}
{{- $alertNames := list }}
{{- $alerting := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- range $group := $alerting.groups }}
  {{- $enabledRules := list }}
  {{- range $rule := $group.rules }}
    {{- $alertNames = append $alertNames $rule.alert }}
    {{- $change := get $changes $rule.alert | default dict }}
    {{- with $change.for }}{{ $_ := set $rule "for" . }}{{ end }}
    {{- with $change.severity }}{{ $_ := set $rule.labels "severity" . }}{{ end }}
    {{- if hasKey $change "threshold" }}
      {{- if not (regexMatch $thresholdAtEnd $rule.expr) }}{{ fail (printf "prometheusRule.alerts: %s has no threshold" $rule.alert) }}{{ end }}
      {{- $_ := set $rule "expr" (regexReplaceAllLiteral $thresholdAtEnd $rule.expr (printf "> %v" $change.threshold)) }}
    {{- end }}
    {{- with $.Values.prometheusRule.runbookUrl }}{{ $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}{{ end }}
    {{- if dig "enabled" true $change }}{{ $enabledRules = append $enabledRules $rule }}{{ end }}
  {{- end }}
  {{- $_ := set $group "rules" $enabledRules }}
{{- end }}
{{- range keys $changes }}
  {{- if not (has . $alertNames) }}{{ fail (printf "prometheusRule.alerts: %q is not one of %s" . (join ", " $alertNames)) }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "stepscope.prometheusLabels" . | nindent 4 }}
spec:
  groups: {{- concat (.Files.Get "files/recording.yaml" | fromYaml).groups $alerting.groups | toYaml | nindent 4 }}
{{- end }}
