# Sets every key that version 0.1.0 accepts. Later versions must still load this file.
training_job: llama
overhead_budget: 2%
collection: gpu
collectors: {cupti: false, torch: yes, nvtx: Off}
detail: kernel
op_events: never
max_op_series: 7
per_op_ranks: [0, 8]
markers: {step_start: a, forward_start: b, backward_start: c, step_end: d}
buckets:
  step_duration_seconds: [70ms, 1]
  stepscope_memcpy_size_bytes: [4KiB, 1MB]
labels: {team: 007}
final_scrape_wait: 5s
keep_ended: 1h
