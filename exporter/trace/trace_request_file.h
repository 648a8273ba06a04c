#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/ipc/trace_file.h"

namespace stepscope::trace {

// Owns the trace request file in a job's directory. The destructor removes the file and its spools.
// Not thread-safe.
class TraceRequestFile {
 public:
  // Assigns the request's ID and divides the directory's free space among `process_count` spools.
  // Throws if the file cannot be written or another request is active.
  TraceRequestFile(std::string directory, ipc::TraceRequest request, size_t process_count);
  TraceRequestFile(const TraceRequestFile&) = delete;
  ~TraceRequestFile();

  // Returns the response that each process has written so far, sorted by rank.
  std::vector<const ipc::SpoolReader*> ReadResponses();

  uint64_t max_spool_bytes() const { return max_spool_bytes_; }

 private:
  std::string directory_;
  std::string suffix_;
  uint64_t max_spool_bytes_ = 0;
  UniqueFd fd_;
  std::map<std::string, ipc::SpoolReader> spools_;
};

}  // namespace stepscope::trace
