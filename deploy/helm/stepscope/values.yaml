image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  # With Always, no labelled pod can start while the registry is down.
  pullPolicy: IfNotPresent
  # Names of Secrets, which have to exist in each training namespace.
  pullSecrets: []

injection:
  # admissionPolicy: Kubernetes's own MutatingAdmissionPolicy. kyverno: Kyverno's MutatingPolicy.
  # none: pods declare their own sidecar, such as the kustomize component's.
  method: admissionPolicy
  # Limits injection to the namespaces that match. Empty means all.
  namespaceSelector: {}
  # The first of these labels that a pod has names its training_job. The fallback is the pod's name.
  jobLabels:
    - stepscope/job
    - jobset.sigs.k8s.io/jobset-name
    - leaderworkerset.sigs.k8s.io/name
    - training.kubeflow.org/job-name
    - volcano.sh/job-name
    - ray.io/cluster
    - batch.kubernetes.io/job-name

sidecar:
  # A pod's stepscope/port annotation overrides this.
  port: 10140
  # Each is both request and limit, so that a Guaranteed pod stays Guaranteed.
  cpu: 100m
  memory: 128Mi
  # null leaves the choice to the platform, as OpenShift needs.
  user: 65532
  # A ConfigMap in the pod's namespace with the key config.yaml. It need not exist.
  settingsConfigMap: stepscope
  # A Secret in the pod's namespace with the key web.yaml, for TLS and basic auth.
  webConfigSecret: ""

# The release label that your Prometheus Operator selects monitors and rules by.
prometheusLabels:
  release: kube-prometheus-stack

podMonitor:
  enabled: true
  interval: 15s
  # A scrape with more samples than this is rejected entirely, and the pod's `up` is 0.
  sampleLimit: 20000
  # Metric label: pod label. The rules and the Fleet dashboard group by `team`.
  podLabels:
    team: team
  # Further fields of the monitor's endpoints, such as scheme, tlsConfig or metricRelabelings.
  endpoint: {}

prometheusRule:
  enabled: true
  # Where you serve docs/alerts.md. If set, each alert gets a runbook_url.
  runbookUrl: ""
  # Overrides for individual alerts, for example:
  #   StepscopeJobStalled: {for: 25m, severity: warning}
  #   StepscopeInputStarved: {threshold: 0.4}
  #   StepscopePageableCopies: {enabled: false}
  alerts: {}

dashboards:
  enabled: true
  # What Grafana's dashboard sidecar selects ConfigMaps by.
  labels:
    grafana_dashboard: "1"
  annotations: {}
