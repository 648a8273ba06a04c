# stepscope's settings, each at its default. Every key is optional.
#
#   stepscope check-config FILE
#   stepscope run --config.file FILE -- python train.py
#
# Changes to the file reach a running job within a few seconds.

# The training_job label. Empty takes it from STEPSCOPE_JOB or the launcher's environment variables.
training_job: ""

# The fraction of the job's time that tracing may cost, as 0.1% or 0.001. 100% traces every kernel.
overhead_budget: 0.1%

# all:  everything
# gpu:  steps, kernels and copies, with no op hooks, ranges or phases
# host: steps, phases, ranges, collectives and host op times, with GPU tracing paused
# off:  nothing
collection: all

collectors:
  cupti: true  # kernels, copies and memsets
  torch: true  # PyTorch's steps, phases and op names
  nvtx: true   # named ranges and NCCL calls

# How finely kernel durations are split: by category, op or kernel.
# With kernel, the API's ops go by their instance names.
detail: op

# When ops are timed with GPU events: auto (wherever CUPTI is not tracing), always or never.
# synchronous is for debugging: the job waits for every op, whatever the budget.
op_events: auto

# The maximum series count of each per-op metric in one process. The rest are summed under "other".
max_op_series: 100

# The ranks that export per-op metrics: first_on_node, all, none, or a list such as [0, 8].
per_op_ranks: first_on_node

# Names of ranges or ops that mark the parts of a step. Empty means that they are detected.
markers:
  step_start: ""
  forward_start: ""
  backward_start: ""
  step_end: ""

# Bounds of the classic buckets, for any histogram. The defaults are powers of two.
buckets:
  # step_duration_seconds: [50ms, 100ms, 250ms, 500ms, 1s, 2.5s, 10s]
  # memcpy_size_bytes: [4KiB, 1MiB, 256MiB]

# Labels added to every series of the job.
labels:
  # team: speech

# How long to wait for one last scrape when the job ends or the sidecar receives SIGTERM.
# There is no wait if nothing has been scraping.
final_scrape_wait: 70s

# How long the last metrics of an exited process are served.
keep_ended: 15m
