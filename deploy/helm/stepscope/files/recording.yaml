# A job is (namespace, team, training_job); outside Kubernetes the first two are absent.
# Only live processes count, so an exited or replaced rank drops out of every result immediately.
# Rules depend on earlier rules, so they are all in one group.
groups:
  - name: stepscope.recording
    rules:
      - record: rank:stepscope_up
        expr: max by (namespace, team, training_job, rank, node) (stepscope_process_up) == 1

      - record: job:stepscope_ranks:count
        expr: count by (namespace, team, training_job) (rank:stepscope_up)

      - record: gpu:stepscope_in_use
        expr: |
          group by (namespace, team, training_job, UUID) (
            stepscope_process_info{UUID!=""} and on (namespace, instance, training_job, rank) stepscope_process_up == 1)

      - record: job:stepscope_gpus:count
        expr: count without (UUID) (gpu:stepscope_in_use)

      # The last step's exact time, in either histogram form. A step that included a checkpoint is the
      # last one only briefly, so a median of this over time ignores pauses.
      - record: job:stepscope_last_step_seconds:median
        expr: |
          quantile by (namespace, team, training_job) (0.5,
            (stepscope_step_end_timestamp_seconds - stepscope_step_start_timestamp_seconds)
            and stepscope_process_up == 1)

      # Absent in the first steps, which compile and tune, and when steps can no longer be detected.
      - record: job:stepscope_seconds_since_step:min
        expr: |
          time() - max by (namespace, team, training_job) (
            stepscope_step_end_timestamp_seconds and stepscope_steps_total > 2 and stepscope_process_up == 1)
          unless on (namespace, training_job) (
            stepscope_collector_state{collector="steps", state!="active"}
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)

      # Present during a checkpoint, an evaluation or a stall.
      - record: job:stepscope_paused_seconds:min
        expr: |
          job:stepscope_seconds_since_step:min
            > 60 + 3 * quantile_over_time(0.5, job:stepscope_last_step_seconds:median[1h])

      - record: rank_state:stepscope_gpu_time_seconds:rate2m
        expr: |
          sum by (namespace, team, training_job, rank, node, state) (
            rate(stepscope_gpu_time_seconds_total[2m])
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)

      - record: job_state:stepscope_gpu_time_seconds:rate2m
        expr: sum by (namespace, team, training_job, state) (rank_state:stepscope_gpu_time_seconds:rate2m)

      # The same in GPUs, which differs when several processes use one GPU.
      - record: job_state:stepscope_gpus:avg2m
        expr: |
          job_state:stepscope_gpu_time_seconds:rate2m
          / ignoring (state) group_left () (sum without (state) (job_state:stepscope_gpu_time_seconds:rate2m) > 0)
          * ignoring (state) group_left job:stepscope_gpus:count

      # Needs kube-state-metrics. Absent for a pod with no sidecar or no kernel metrics.
      - record: pod:stepscope_unused_gpus:count
        expr: |
          clamp_min(
            sum by (namespace, pod) (max by (namespace, pod, container) (
              kube_pod_container_resource_requests{resource="nvidia_com_gpu"}))
            - on (namespace, pod) group_right () (
              count by (namespace, team, pod) (group by (namespace, team, pod, UUID) (
                rate(stepscope_gpu_time_seconds_total{state!="idle"}[5m]) > 0))
              or 0 * max by (namespace, team, pod) (stepscope_exporter_writers)),
            0)
          unless on (namespace, pod) (
            stepscope_collector_state{collector="cupti", state!="active"}
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)

      # With these three rules, the Job dashboard does not scan every rank's series.
      - record: job:stepscope_steps:rate2m
        expr: sum by (namespace, team, training_job) (rate(stepscope_steps_total[2m]))

      - record: job_category:stepscope_kernel_time_seconds:rate2m
        expr: sum by (namespace, team, training_job, category) (rate(stepscope_kernel_time_seconds_total[2m]))

      - record: job_phase:stepscope_phase_duration_seconds:mean2m
        expr: |
          sum by (namespace, team, training_job, phase) (
            histogram_sum(rate(stepscope_phase_duration_seconds[2m]))
            or rate(stepscope_phase_duration_seconds_sum[2m]))
          / (sum by (namespace, team, training_job, phase) (
            histogram_count(rate(stepscope_phase_duration_seconds[2m]))
            or rate(stepscope_phase_duration_seconds_count[2m])) > 0)

      # Fractions of the observed time, for ranks with more than half of their time observed.
      - record: rank_state:stepscope_gpu_time:ratio2m
        expr: |
          rank_state:stepscope_gpu_time_seconds:rate2m{state=~"compute|exposed_communication"}
          / ignoring (state) group_left ()
          (sum without (state) (rank_state:stepscope_gpu_time_seconds:rate2m{state!="unobserved"}) > 0.5)

      # Point-to-point calls, or their kernels if NCCL's calls are not counted.
      - record: job:stepscope_sends:sum
        expr: |
          sum by (namespace, team, training_job) (stepscope_collectives_total{collective="send"} > 0)
          or sum by (namespace, team, training_job) (
            stepscope_collective_duration_seconds_count{collective="send_recv"} > 0
            or histogram_count(stepscope_collective_duration_seconds{collective="send_recv"}) > 0)

      # Each stage of a pipeline sends in every step, whereas a distributed checkpoint makes only a few
      # sends. These are totals, not rates, because the rules below also need the result during a hang.
      - record: job:stepscope_pipelined
        expr: |
          sgn(job:stepscope_sends:sum)
          unless job:stepscope_sends:sum < sum by (namespace, team, training_job) (stepscope_steps_total) / 2

      # Calls that every rank of a communicator must make, which excludes sends and receives.
      # NCCL before 2.25 does not identify its communicators, so its counts can't be compared.
      - record: rank_group:stepscope_collectives:sum
        expr: |
          sum by (namespace, team, training_job, rank, node, group) (
            stepscope_collectives_total{group!="", collective!~"send|recv|send_recv"}
            and on (namespace, instance, training_job, rank) stepscope_process_up == 1)

      # Calls behind the furthest peer. A rank that is ahead in any communicator is excluded: it is
      # waiting for another. In a job that is stepping, this only reflects the scrape order.
      - record: rank_group:stepscope_collectives_behind:sum
        expr: |
          (max without (rank, node) (rank_group:stepscope_collectives:sum)
           - ignoring (rank, node) group_right rank_group:stepscope_collectives:sum > 0)
          unless ignoring (group) (
            rank_group:stepscope_collectives:sum
            > ignoring (rank, node) group_left min without (rank, node) (rank_group:stepscope_collectives:sum))

      # A pipeline stage that waits in a send or receive is ahead in no communicator, yet late for the
      # gradient all-reduce. The cause is in the busiest communicator with a late rank, so only that counts.
      # After a rank has exited, the ranks that wait for it appear late too, so none is reported.
      - record: rank:stepscope_collectives_behind:max
        expr: |
          max without (group) (
            rank_group:stepscope_collectives_behind:sum
            unless (
              rank_group:stepscope_collectives:sum < ignoring (rank, node, group) group_left
                max without (rank, node, group) (
                  rank_group:stepscope_collectives:sum and rank_group:stepscope_collectives_behind:sum) / 2
              and on (namespace, training_job) job:stepscope_pipelined))
          unless on (namespace, training_job)
            job:stepscope_ranks:count < max_over_time(job:stepscope_ranks:count[1h])

      - record: rank_group:stepscope_collective_bytes:rate5m
        expr: |
          sum by (namespace, team, training_job, rank, node, group) (
            rate(stepscope_collective_bytes_total{group!="", collective!~"send|recv|send_recv"}[5m]))

      # Ranks are peers if they have a common communicator that carries more than 1% of their bytes. That
      # selects data- and tensor-parallel groups, and excludes one that only joins pipeline stages for a
      # barrier or a norm. In a pipeline, a pair with about one collective per step is probably the first
      # and last stages, with their tied embedding.
      # Without communicator IDs, a job that has no pipeline is one group.
      - record: rank_group:stepscope_peer
        expr: |
          sgn(rank_group:stepscope_collective_bytes:rate5m
              > ignoring (group) group_left sum without (group) (rank_group:stepscope_collective_bytes:rate5m) / 100)
          unless ignoring (rank, node) (
            count without (rank, node) (rank_group:stepscope_collectives:sum) == 2
            and ignoring (group) job:stepscope_pipelined
            unless max without (rank, node) (rank_group:stepscope_collectives:sum)
              > ignoring (group) group_left 3 * max by (namespace, team, training_job) (stepscope_steps_total))
          or label_replace(
            rank:stepscope_up
            unless on (namespace, training_job) rank_group:stepscope_collective_bytes:rate5m
            unless on (namespace, training_job) job:stepscope_pipelined,
            "group", "all", "", "")

      - record: rank_group:stepscope_peer_wait:ratio2m
        expr: |
          rank_group:stepscope_peer * ignoring (group, state) group_left
          rank_state:stepscope_gpu_time:ratio2m{state="exposed_communication"}

      # All ranks of a synchronous job have the same step time; the slow rank is the one that does not
      # wait. This is the peers' wait fraction (their median, or in a pair the other rank's) minus the
      # rank's own. All peers must be computing, which excludes one rank saving or evaluating alone.
      - record: rank:stepscope_peers_extra_wait:ratio2m
        expr: |
          max without (group) (
            (
              (quantile without (rank, node) (0.5, rank_group:stepscope_peer_wait:ratio2m)
               and count without (rank, node) (rank_group:stepscope_peer_wait:ratio2m) > 2
               or max without (rank, node) (rank_group:stepscope_peer_wait:ratio2m))
              and min without (rank, node) (
                rank_group:stepscope_peer * ignoring (group, state) group_left
                rank_state:stepscope_gpu_time:ratio2m{state="compute"}) > 0.001
            )
            - ignoring (rank, node) group_right rank_group:stepscope_peer_wait:ratio2m)

      # One slow rank delays all others, so these two rules take the maximum over the ranks.
      - record: job:stepscope_input_wait:max_ratio5m
        expr: |
          max by (namespace, team, training_job) (
            (histogram_sum(rate(stepscope_phase_duration_seconds{phase="data"}[5m]))
             or rate(stepscope_phase_duration_seconds_sum{phase="data"}[5m]))
            / ignoring (phase)
            ((histogram_sum(rate(stepscope_step_duration_seconds[5m]))
              or rate(stepscope_step_duration_seconds_sum[5m])) > 0)
            and stepscope_process_up == 1)

      - record: job:stepscope_pageable_copy_seconds:max_rate2m
        expr: |
          max by (namespace, team, training_job) (
            sum without (kind, host_memory) (
              histogram_sum(rate(stepscope_memcpy_duration_seconds{host_memory="pageable"}[2m]))
              or rate(stepscope_memcpy_duration_seconds_sum{host_memory="pageable"}[2m]))
            and ignoring (UUID) stepscope_process_up == 1)
