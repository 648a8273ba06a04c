# Generated from the Helm chart by deploy/generate.py.
# Replacements, because a patch would have to know the containers' names and each kind's schema.
{{- $pod := include "stepscope.pod" . | fromYaml }}
{{- $inJobSet := "replicatedJobs.*.template.spec.template" }}
{{- $templates := dict
  "Job" "spec.template"
  "JobSet" (print "spec." $inJobSet)
  "TrainingRuntime" (print "spec.template.spec." $inJobSet)
  "ClusterTrainingRuntime" (print "spec.template.spec." $inJobSet) }}
{{- $sidecar := printf "spec.initContainers.[name=%s]" $pod.sidecar.name }}
{{- $fields := list $sidecar }}
{{- range $pod.volumes }}{{ $fields = append $fields (printf "spec.volumes.[name=%s]" .name) }}{{ end }}
{{- range $list, $items := $pod.trainer }}
  {{- range $items }}{{ $fields = append $fields (printf "spec.containers.*.%s.[name=%s]" $list .name) }}{{ end }}
{{- end }}
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [source.yaml]
# The PodMonitor selects pods by this label.
labels:
  - pairs: {stepscope/inject: "true"}
    fields:
      {{- range $kind, $template := $templates }}
      - {kind: {{ $kind }}, path: {{ $template | replace ".*" "" | replace "." "/" }}/metadata/labels, create: true}
      {{- end }}
replacements:
  {{- range $field := $fields }}
  - source: {kind: Pod, name: stepscope-source, fieldPath: {{ replace "*" "0" $field | quote }}}
    targets:
      {{- range $kind, $template := $templates }}
      - select: {kind: {{ $kind }}}
        fieldPaths: [{{ printf "%s.%s" $template $field | quote }}]
        options: {create: true}
      {{- end }}
  {{- end }}
  {{- range $kind, $template := $templates }}
  - source: {kind: Pod, name: stepscope-source, fieldPath: metadata.annotations.of-{{ eq $kind "Job" | ternary "job" "jobset" }}}
    targets:
      - select: {kind: {{ $kind }}}
        fieldPaths: [{{ printf "%s.%s.env.[name=STEPSCOPE_JOB].valueFrom.fieldRef.fieldPath" $template $sidecar | quote }}]
        options: {create: true}
  {{- end }}
