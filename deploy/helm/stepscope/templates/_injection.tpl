{{/* Any value as a CEL literal. Kubernetes's CEL rejects lists and maps of mixed types unless they are dyn. */}}
{{- define "stepscope.cel" -}}
{{- if kindIs "map" . -}}
{ {{- range $key, $value := . }}{{ toJson $key }}: dyn({{ include "stepscope.cel" $value }}), {{ end -}} }
{{- else if kindIs "slice" . -}}
[{{ range $i, $item := . }}{{ if $i }}, {{ end }}dyn({{ include "stepscope.cel" $item }}){{ end }}]
{{- else -}}
{{ toJson . }}
{{- end -}}
{{- end }}

{{/* The fields that MutatingAdmissionPolicy and Kyverno's MutatingPolicy share. */}}
{{- define "stepscope.injection" -}}
{{- $pod := include "stepscope.pod" . | fromYaml }}
{{- if not $pod.sidecar }}{{ fail (printf "the sidecar's spec is not YAML: %v" $pod) }}{{ end }}
{{- $volumeNames := list }}{{ range $pod.volumes }}{{ $volumeNames = append $volumeNames .name }}{{ end }}
{{- $mountPaths := list }}{{ range $pod.trainer.volumeMounts }}{{ $mountPaths = append $mountPaths .mountPath }}{{ end -}}
failurePolicy: Ignore
reinvocationPolicy: Never
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  objectSelector:
    matchLabels: {stepscope/inject: "true"}
  {{- with .Values.injection.namespaceSelector }}
  namespaceSelector: {{ toJson . }}
  {{- end }}
{{- /* failurePolicy does not cover a patch that makes the pod invalid, so such pods are skipped. */}}
matchConditions:
  - name: container-name-is-free
    expression: >-
      object.spec.containers.all(c, c.name != {{ toJson $pod.sidecar.name }}) &&
      object.spec.?initContainers.orValue([]).all(c, c.name != {{ toJson $pod.sidecar.name }})
  - name: volume-names-are-free
    expression: object.spec.?volumes.orValue([]).all(v, !(v.name in {{ toJson $volumeNames }}))
  - name: mount-paths-are-free
    expression: >-
      object.spec.containers.all(c, c.?volumeMounts.orValue([]).all(m,
        {{ toJson $mountPaths }}.all(injectedPath, !(injectedPath + "/").startsWith(m.mountPath + (m.mountPath.endsWith("/") ? "" : "/")))))
  - name: port-is-free
    expression: >-
      object.spec.containers.all(c, c.?ports.orValue([]).all(p,
        string(p.containerPort) != object.metadata.?annotations[?"stepscope/port"].orValue("{{ int .Values.sidecar.port }}")))
  - name: is-not-windows
    expression: object.spec.?os.?name.orValue("") != "windows"
variables:
  - name: jobFields
    expression: >-
      {{ toJson .Values.injection.jobLabels }}.filter(key, object.metadata.labels[?key].orValue("") != "")
      .map(key, "metadata.labels['" + key + "']") + ["metadata.name"]
  - name: userNamedJob
    expression: object.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == "STEPSCOPE_JOB"))
  - name: containerIndexes
    expression: object.spec.containers.map(c, object.spec.containers.map(other, other.name).indexOf(c.name))
  - name: sidecarPath
    expression: '"/spec/initContainers/" + string(size(object.spec.?initContainers.orValue([])))'
{{- /* One patch, so that injection is atomic. */}}
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
        [JSONPatch{op: "add", path: variables.sidecarPath, value: {{ include "stepscope.cel" $pod.sidecar }}}] +
        (variables.userNamedJob ? [] : [JSONPatch{op: "add", path: variables.sidecarPath + "/env/-",
          value: {"name": dyn("STEPSCOPE_JOB"), "valueFrom": dyn({"fieldRef": {"fieldPath": variables.jobFields[0]}})}}]) +
        // With pod-level resources, an additional request by the sidecar could exceed the pod's limit.
        (has(object.spec.resources) ? [JSONPatch{op: "remove", path: variables.sidecarPath + "/resources"}] : []) +
        (has(object.spec.volumes) ? [] : [JSONPatch{op: "add", path: "/spec/volumes", value: []}]) +
        {{ include "stepscope.cel" $pod.volumes }}.map(v, JSONPatch{op: "add", path: "/spec/volumes/-", value: v}) +
        {{- with .Values.image.pullSecrets }}
        (has(object.spec.imagePullSecrets) ? [] : [JSONPatch{op: "add", path: "/spec/imagePullSecrets", value: []}]) +
        {{ toJson . }}.filter(name, object.spec.?imagePullSecrets.orValue([]).all(s, s.?name.orValue("") != name))
          .map(name, JSONPatch{op: "add", path: "/spec/imagePullSecrets/-", value: {"name": name}}) +
        {{- end }}
        {{- range $field, $items := $pod.trainer }}
        {{- $path := printf "\"/spec/containers/\" + string(i) + \"/%s" $field }}
        variables.containerIndexes.filter(i, !has(object.spec.containers[i].{{ $field }}))
          .map(i, JSONPatch{op: "add", path: {{ $path }}", value: []}) +
        {{- range $items }}
        variables.containerIndexes.filter(i, object.spec.containers[i].?{{ $field }}.orValue([]).all(old, old.name != {{ toJson .name }}))
          .map(i, JSONPatch{op: "add", path: {{ $path }}/-", value: {{ include "stepscope.cel" . }}}) +
        {{- end }}
        {{- end }}
        []
{{- end }}
