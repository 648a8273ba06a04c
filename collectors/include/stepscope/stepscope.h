// The C interface of libstepscope.so. Any thread may call any function at any time, except that
// only one thread may use a timer at a time. Before the collector has started, and in a forked
// child, nothing is recorded, but timers can still be read. Later versions only add to this file.
//
// A `stream` is a cudaStream_t, CUstream or hipStream_t of the calling thread's current device.
// Names are copied, may contain any bytes, and are truncated to 200 bytes.
#ifndef STEPSCOPE_STEPSCOPE_H
#define STEPSCOPE_STEPSCOPE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STEPSCOPE_API __attribute__((visibility("default")))

// C and Python can pass any int as an enum. A fixed underlying type lets the library read an
// out-of-range value without undefined behavior, and reject it.
#ifdef __cplusplus
#define STEPSCOPE_AS_INT : int
#else
#define STEPSCOPE_AS_INT
#endif

typedef enum stepscope_status STEPSCOPE_AS_INT {
  STEPSCOPE_OK = 0,
  STEPSCOPE_NOT_READY = 1,
  STEPSCOPE_ERROR_ARGUMENT = 2,
  STEPSCOPE_ERROR_NOT_STARTED = 3,
  STEPSCOPE_ERROR_ALREADY_STARTED = 4,
  STEPSCOPE_ERROR_NOT_STOPPED = 5,
  STEPSCOPE_ERROR_CAPTURED = 6,
  STEPSCOPE_ERROR_CONTEXT = 7,
  STEPSCOPE_ERROR_GPU = 8,
  STEPSCOPE_ERROR_TOO_MANY = 9,
  STEPSCOPE_ERROR_MEMORY = 10,
  STEPSCOPE_ERROR_CANCELLED = 11
} stepscope_status;

// Returns a description of `status`. The string is static and must not be freed.
STEPSCOPE_API const char* stepscope_status_text(stepscope_status status);

// The collector ---------------------------------------------------------------------------------

// Starts the collector and attaches it to the loaded libraries, with or without a GPU. Returns 0 on
// success, or if the collector is already running. Call it before CUDA is initialized. Under
// `stepscope run`, CUDA's initialization starts the collector.
STEPSCOPE_API int stepscope_start(void);

// Publishes the metrics of all completed GPU work. It blocks for a few milliseconds, but never
// waits for the GPU.
STEPSCOPE_API void stepscope_flush(void);

// Steps, phases, ranges and ops -----------------------------------------------------------------

// As the `stream` of a step, phase or op, selects PyTorch's current stream, or no stream if PyTorch
// is not loaded.
#define STEPSCOPE_FRAMEWORK_STREAM ((void*)-1)

// Marks the end of a step. The first call disables automatic step detection.
STEPSCOPE_API void stepscope_step(void);
// Like stepscope_step(), but the step ends when the GPU reaches this point of `stream`.
STEPSCOPE_API void stepscope_step_on_stream(void* stream);

typedef enum stepscope_role STEPSCOPE_AS_INT {
  STEPSCOPE_ROLE_NONE = 0,
  // Phases, which only the training thread may mark. Marking any phase other than data disables
  // automatic phase detection.
  STEPSCOPE_ROLE_DATA = 1,
  STEPSCOPE_ROLE_FORWARD = 2,
  STEPSCOPE_ROLE_BACKWARD = 3,
  STEPSCOPE_ROLE_OPTIMIZER = 4,
  // The end of the range is the end of a step.
  STEPSCOPE_ROLE_STEP = 5
} stepscope_role;

// Begins a range on the calling thread. Ranges nest, and label the kernels launched inside them.
STEPSCOPE_API void stepscope_range_push(const char* name);
// Begins a range that is a phase or a step, timed on `stream`. If `name` is null, the range labels
// no kernels.
STEPSCOPE_API void stepscope_range_push_role(const char* name, stepscope_role role, void* stream);
// Begins an op that launches its work on `stream`. Its series are labelled with `type` ("Conv2D"),
// or under `detail: kernel` with `instance` ("layer3/Conv2D-op17"), which may be null.
STEPSCOPE_API void stepscope_op_push(const char* type, const char* instance, void* stream);
// Ends the thread's innermost range or op, whose stream must still exist.
STEPSCOPE_API void stepscope_range_pop(void);

// Internal. These wrappers skip the library call while range collection is disabled.
STEPSCOPE_API extern unsigned stepscope_range_gate;
static inline void stepscope_gated_push(const char* name) {
  if (__atomic_load_n(&stepscope_range_gate, __ATOMIC_RELAXED)) stepscope_range_push(name);
}
static inline void stepscope_gated_pop(void) {
  if (__atomic_load_n(&stepscope_range_gate, __ATOMIC_RELAXED)) stepscope_range_pop();
}
#define stepscope_range_push(name) stepscope_gated_push(name)
#define stepscope_range_pop() stepscope_gated_pop()

// Counters, gauges and histograms ---------------------------------------------------------------

// Add `count` to this process's sample or token counter. A negative `count` is ignored.
STEPSCOPE_API void stepscope_add_samples(int64_t count);
STEPSCOPE_API void stepscope_add_tokens(int64_t count);

typedef struct stepscope_gauge stepscope_gauge;
typedef struct stepscope_histogram stepscope_histogram;

// A handle is valid until the process exits, and the same `name` returns the same handle. The limit
// is 256 gauges and 256 histograms. Registration does not require a running collector.
STEPSCOPE_API stepscope_status stepscope_gauge_register(const char* name, stepscope_gauge** gauge);
STEPSCOPE_API stepscope_status stepscope_histogram_register(const char* name,
                                                            stepscope_histogram** histogram);
// A gauge accepts any finite `value`, and a histogram accepts a `value` in [0, 2^64].
STEPSCOPE_API stepscope_status stepscope_gauge_set(stepscope_gauge* gauge, double value);
STEPSCOPE_API stepscope_status stepscope_histogram_observe(stepscope_histogram* histogram,
                                                           double value);

// Timers ----------------------------------------------------------------------------------------

typedef struct stepscope_timer stepscope_timer;

typedef enum stepscope_timer_kind STEPSCOPE_AS_INT {
  // Reads the GPU's clock through pooled events.
  STEPSCOPE_EVENT_TIMER = 0,
  // Reads the wall clock in stream callbacks, each of which briefly blocks the stream.
  STEPSCOPE_STREAM_TIMER = 1
} stepscope_timer_kind;

// If `name` is not null, each interval is also recorded asynchronously in
// stepscope_timer_duration_seconds.
STEPSCOPE_API stepscope_status stepscope_timer_create(stepscope_timer_kind kind, const char* name,
                                                      stepscope_timer** timer);
STEPSCOPE_API void stepscope_timer_destroy(stepscope_timer* timer);

// These never block, and fail only on incorrect use. A measurement failure, such as a graph
// capture, is reported when the timer is read. A thread with no GPU context measures host time.
STEPSCOPE_API stepscope_status stepscope_timer_start(stepscope_timer* timer, void* stream);
STEPSCOPE_API stepscope_status stepscope_timer_stop(stepscope_timer* timer);

// If the stream has not reached the timer's stop, these block until it has, or return
// STEPSCOPE_NOT_READY if `wait` is 0.
STEPSCOPE_API stepscope_status stepscope_timer_elapsed(stepscope_timer* timer, int wait,
                                                       double* seconds);
// Requires a STEPSCOPE_STREAM_TIMER.
STEPSCOPE_API stepscope_status stepscope_timer_times(stepscope_timer* timer, int wait,
                                                     int64_t* start_unix_ns, int64_t* stop_unix_ns);

// Benchmarks ------------------------------------------------------------------------------------

typedef struct stepscope_benchmark_result {
  double median_seconds;
  double spread_seconds;  // the interquartile range
  double min_seconds;
  double max_seconds;
} stepscope_benchmark_result;

// Calls `run(context)` `warm_up` times, then `runs` times (1 to 100,000) under an event timer with
// the name `publish_as`, which may be null. Waits for `stream`. A nonzero result from `run`
// cancels the benchmark.
STEPSCOPE_API stepscope_status stepscope_benchmark(int (*run)(void* context), void* context,
                                                   void* stream, int warm_up, int runs,
                                                   const char* publish_as,
                                                   stepscope_benchmark_result* result);
// Formats `count` results as a table. Like snprintf, it writes at most `size` bytes to `text` and
// returns the untruncated length.
STEPSCOPE_API size_t stepscope_benchmark_table(const char* const* cases,
                                               const stepscope_benchmark_result* results,
                                               size_t count, char* text, size_t size);

#ifdef __cplusplus
}
#endif

#endif  // STEPSCOPE_STEPSCOPE_H
