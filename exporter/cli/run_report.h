// The report that `stepscope run` prints and saves when its job exits.
#pragma once

#include <string>

#include "common/model/process.h"

namespace stepscope::cli {

class RunReport {
 public:
  // `file` may be empty. Throws std::system_error if it is not writable, so that the error occurs
  // before the job runs.
  explicit RunReport(std::string file);

  // `totals` is from RunHistory. If it has no process, an existing report is kept. Throws
  // std::system_error.
  void WriteReport(DirectorySnapshot totals) const;

 private:
  std::string file_;
};

}  // namespace stepscope::cli
