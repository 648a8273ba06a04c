// Tracks the launches of each executable graph.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>

#include "common/base/mutex.h"

namespace stepscope::cupti {

// Thread-safe. `mutex_` is a leaf lock.
class GraphRegistry {
 public:
  void Add(const void* executable) {
    const MutexLock lock(mutex_);
    graphs_[executable] = {.is_new = true};
  }

  void Remove(const void* executable) {
    const MutexLock lock(mutex_);
    graphs_.erase(executable);
  }

  // Whether the graph has yet to be launched. A first launch that is traced just after a resume can
  // fault on the GPU. Later launches are safe, and so is a first one while CUPTI is paused.
  bool IsNew(const void* executable) {
    const MutexLock lock(mutex_);
    const auto graph = graphs_.find(executable);
    return graph != graphs_.end() && graph->second.is_new;
  }

  // `correlation_id` is set if CUPTI records this launch. Returns that of the previous launch.
  std::optional<uint32_t> RecordLaunch(const void* executable,
                                       std::optional<uint32_t> correlation_id) {
    const MutexLock lock(mutex_);
    return std::exchange(graphs_[executable], {.correlation_id = correlation_id}).correlation_id;
  }

 private:
  struct Graph {
    bool is_new = false;
    std::optional<uint32_t> correlation_id;  // of the last launch
  };

  Mutex mutex_;
  std::unordered_map<const void*, Graph> graphs_ STEPSCOPE_GUARDED_BY(mutex_);
};

}  // namespace stepscope::cupti
