# These rules depend on recording.yaml. docs/alerts.md has a runbook for each.
# Where an expression ends in "> number", the chart can change that threshold.
groups:
  - name: stepscope.alerts
    rules:
      # A checkpoint differs from a stall only in duration: it too has one late rank. Continuing kernels
      # or collectives indicate an evaluation. Without kernel metrics, the threshold is one hour.
      - alert: StepscopeJobStalled
        expr: |
          (
            job:stepscope_paused_seconds:min * on (namespace, team, training_job) group_right
              sgn(rank:stepscope_collectives_behind:max)
            or on (namespace, training_job) job:stepscope_paused_seconds:min
          ) > 300
          unless on (namespace, training_job) (
            max_over_time(job_state:stepscope_gpu_time_seconds:rate2m{state="compute"}[3m]) > 0.01
            or changes(stepscope_collectives_total[4m]) > 0
            or (job:stepscope_paused_seconds:min < 3600
                and on (namespace, training_job) stepscope_collector_state{collector="cupti", state!="active"}))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A training job has stalled.
          description: >-
            {{ $labels.training_job }} has completed no step for {{ $value | humanizeDuration }}.
            {{- if $labels.rank }} Rank {{ $labels.rank }}{{ with $labels.node }} on {{ . }}{{ end }}
            has not called a collective that its peers are waiting in.{{ end }}

      - alert: StepscopeStraggler
        expr: |
          (rank:stepscope_peers_extra_wait:ratio2m
           unless on (namespace, training_job) job:stepscope_paused_seconds:min) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One rank is delaying a training job.
          description: >-
            The peers of rank {{ $labels.rank }}{{ with $labels.node }} on {{ . }}{{ end }} of
            {{ $labels.training_job }} spend {{ printf "%.2f" $value | humanizePercentage }} of their time waiting for it.

      - alert: StepscopeStepTimeRegression
        expr: |
          (
            quantile_over_time(0.5, job:stepscope_last_step_seconds:median[15m])
              / quantile_over_time(0.5, job:stepscope_last_step_seconds:median[6h] offset 30m) - 1
            and job:stepscope_last_step_seconds:median offset 1h
            and job:stepscope_seconds_since_step:min
            unless job:stepscope_paused_seconds:min
          ) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A training job's steps have become slower.
          description: >-
            The median step of {{ $labels.training_job }} takes {{ printf "%.2f" $value | humanizePercentage }} longer
            than in the preceding hours.

      - alert: StepscopeInputStarved
        expr: job:stepscope_input_wait:max_ratio5m > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A training job's GPUs are waiting for data.
          description: >-
            A rank of {{ $labels.training_job }} spends {{ printf "%.2f" $value | humanizePercentage }} of each step
            waiting for its next batch.

      - alert: StepscopePageableCopies
        expr: (job:stepscope_pageable_copy_seconds:max_rate2m unless job:stepscope_paused_seconds:min) > 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A training job spends much of its time copying pageable memory.
          description: >-
            A GPU of {{ $labels.training_job }} spends {{ printf "%.2f" $value | humanizePercentage }} of its time on
            copies to or from pageable host memory.

      # At a normal exit a few ranks may stay to save the model, so the alert requires that most ranks are
      # alive or that one is inside a step. count_values turns the live count into a label, to compare it
      # with world_size: an elastic job that has shrunk misses no rank. The last clause excludes a restart.
      - alert: StepscopeRankGone
        expr: |
          (max_over_time(rank:stepscope_up[1h]) unless ignoring (node) rank:stepscope_up)
          and on (namespace, training_job) (
            job:stepscope_ranks:count > max_over_time(job:stepscope_ranks:count[1h]) / 2
            or stepscope_phase_active{phase=~"backward|optimizer"} == 1)
          unless on (namespace, training_job) (
            count_values by (namespace, training_job) ("world_size", job:stepscope_ranks:count)
            and on (namespace, training_job, world_size) stepscope_process_info)
          and on (namespace, training_job) (
            (stepscope_steps_total > 2 or stepscope_gpu_time_seconds_total{state="compute"} > 60)
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A rank of a training job is missing while the others are running.
          description: >-
            Rank {{ $labels.rank }}{{ with $labels.node }} on {{ . }}{{ end }} of
            {{ $labels.training_job }} has exited or can no longer be scraped.

      - alert: StepscopeNoWriter
        expr: stepscope_exporter_writers == 0 and max_over_time(stepscope_exporter_writers[1d]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A stepscope sidecar has detected no training process.
          description: >-
            No process in {{ or $labels.pod $labels.instance }} has started CUDA with the stepscope library.

      - alert: StepscopeCollectorBlind
        expr: |
          count by (namespace, team, training_job, reason) (
            stepscope_collector_state{collector="cupti", state="unavailable"}
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: stepscope has no kernel metrics for a training job.
          description: >-
            CUPTI is unavailable on {{ $value }} rank(s) of {{ $labels.training_job }}: {{ $labels.reason }}.

      - alert: StepscopeRecordsDropped
        expr: max by (namespace, team, training_job, reason) (rate(stepscope_dropped_records_total[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: stepscope is dropping a training job's records.
          description: >-
            A rank of {{ $labels.training_job }} drops {{ $value | humanize }} records per second:
            {{ $labels.reason }}.

      - alert: StepscopeSettingsRejected
        expr: count by (namespace) (stepscope_exporter_config_last_reload_successful == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: stepscope's settings are not valid.
          description: "{{ $value }} sidecar(s) rejected the new settings and kept the previous ones."

      - alert: StepscopeSidecarDown
        expr: up{job="stepscope"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A stepscope sidecar can't be scraped.
          description: Prometheus gets no metrics from {{ or $labels.pod $labels.instance }}.

      # Needs kube-state-metrics.
      - alert: StepscopeSidecarBlocksPod
        expr: |
          max by (namespace, pod) (
            kube_pod_init_container_status_waiting_reason{container="stepscope", reason!="PodInitializing"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A training pod is blocked by its stepscope sidecar.
          description: The sidecar of {{ $labels.pod }} can't start, most often because its image can't be pulled.
