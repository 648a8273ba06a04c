apiVersion: v2
name: stepscope
description: Step times, GPU ops and stragglers of training jobs, for Prometheus and Grafana
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are on by default from 1.29. Before that, one would block the pod in Init indefinitely.
kubeVersion: ">=1.29.0-0"
