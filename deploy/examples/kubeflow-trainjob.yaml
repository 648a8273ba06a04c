# Kubeflow Trainer 2. With the label on the runtime, every TrainJob that uses it is monitored.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: torch-with-stepscope
spec:
  mlPolicy:
    numNodes: 1
    torch: {}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                metadata:
                  labels:
                    stepscope/inject: "true"
                    team: speech
                spec:
                  containers:
                    - name: node
                      image: your-training-image
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: gpt
spec:
  runtimeRef: {kind: TrainingRuntime, name: torch-with-stepscope}
  trainer:
    numNodes: 4
    command: [torchrun, train.py]
    resourcesPerNode:
      limits: {nvidia.com/gpu: 8}
