# Generated from the Helm chart by deploy/generate.py.
# Replacements, because a patch would have to know the containers' names and each kind's schema.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [source.yaml]
# The PodMonitor selects pods by this label.
labels:
  - pairs: {stepscope/inject: "true"}
    fields:
      - {kind: ClusterTrainingRuntime, path: spec/template/spec/replicatedJobs/template/spec/template/metadata/labels, create: true}
      - {kind: Job, path: spec/template/metadata/labels, create: true}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/metadata/labels, create: true}
      - {kind: TrainingRuntime, path: spec/template/spec/replicatedJobs/template/spec/template/metadata/labels, create: true}
replacements:
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.initContainers.[name=stepscope]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.initContainers.[name=stepscope]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.volumes.[name=stepscope-segments]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.volumes.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-segments]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.volumes.[name=stepscope-library]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.volumes.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-library]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.volumes.[name=stepscope-settings]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-settings]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.volumes.[name=stepscope-settings]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-settings]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.volumes.[name=stepscope-settings]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.containers.0.env.[name=CUDA_INJECTION64_PATH]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=CUDA_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.*.env.[name=CUDA_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=CUDA_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=CUDA_INJECTION64_PATH]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.containers.0.env.[name=NVTX_INJECTION64_PATH]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=NVTX_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.*.env.[name=NVTX_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=NVTX_INJECTION64_PATH]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=NVTX_INJECTION64_PATH]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.containers.0.env.[name=STEPSCOPE_DIR]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=STEPSCOPE_DIR]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.*.env.[name=STEPSCOPE_DIR]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=STEPSCOPE_DIR]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.env.[name=STEPSCOPE_DIR]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.containers.0.volumeMounts.[name=stepscope-segments]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.*.volumeMounts.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-segments]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-segments]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: "spec.containers.0.volumeMounts.[name=stepscope-library]"}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.*.volumeMounts.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-library]"]
        options: {create: true}
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.containers.*.volumeMounts.[name=stepscope-library]"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: metadata.annotations.of-jobset}
    targets:
      - select: {kind: ClusterTrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope].env.[name=STEPSCOPE_JOB].valueFrom.fieldRef.fieldPath"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: metadata.annotations.of-job}
    targets:
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.initContainers.[name=stepscope].env.[name=STEPSCOPE_JOB].valueFrom.fieldRef.fieldPath"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: metadata.annotations.of-jobset}
    targets:
      - select: {kind: JobSet}
        fieldPaths: ["spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope].env.[name=STEPSCOPE_JOB].valueFrom.fieldRef.fieldPath"]
        options: {create: true}
  - source: {kind: Pod, name: stepscope-source, fieldPath: metadata.annotations.of-jobset}
    targets:
      - select: {kind: TrainingRuntime}
        fieldPaths: ["spec.template.spec.replicatedJobs.*.template.spec.template.spec.initContainers.[name=stepscope].env.[name=STEPSCOPE_JOB].valueFrom.fieldRef.fieldPath"]
        options: {create: true}
