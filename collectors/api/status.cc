#include "collectors/api/status.h"

const char* stepscope_status_text(stepscope_status status) {
  switch (status) {
    case STEPSCOPE_OK:
      return "success";
    case STEPSCOPE_NOT_READY:
      return "the stream has not reached the timer's stop yet";
    case STEPSCOPE_ERROR_ARGUMENT:
      return "an argument is null, empty, out of range or of the wrong kind";
    case STEPSCOPE_ERROR_NOT_STARTED:
      return "the timer has not been started";
    case STEPSCOPE_ERROR_ALREADY_STARTED:
      return "the timer is already running";
    case STEPSCOPE_ERROR_NOT_STOPPED:
      return "the timer has not been stopped";
    case STEPSCOPE_ERROR_CAPTURED:
      return "the stream was being captured in a graph, so no time was measured";
    case STEPSCOPE_ERROR_CONTEXT:
      return "the thread had no GPU context at the timer's start, or a different context at its "
             "stop";
    case STEPSCOPE_ERROR_GPU:
      return "the GPU driver rejected the stream, has failed or has shut down";
    case STEPSCOPE_ERROR_TOO_MANY:
      return "too many metrics of this type are registered";
    case STEPSCOPE_ERROR_MEMORY:
      return "out of memory";
    case STEPSCOPE_ERROR_CANCELLED:
      return "the benchmark was cancelled by its callback";
  }
  return "unknown status";
}
