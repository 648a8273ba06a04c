#include "collectors/runtime/identity_cache.h"

#include <fstream>
#include <sstream>

#include "collectors/runtime/environment.h"
#include "common/base/log.h"

namespace stepscope::runtime {
namespace {

// A multiprocessing child's parent may be a fork server, or another such child.
constexpr int kMaxAncestorCount = 8;

std::string ReadProcFile(const std::string& process, const char* name) {
  std::ifstream file("/proc/" + process + "/" + name);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

// Returns the empty string if the process has exited.
std::string ReadParentId(const std::string& process) {
  const std::string status = ReadProcFile(process, "stat");  // PID (COMMAND) STATE PPID ...
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string state;
  std::string parent_id;
  fields >> state >> parent_id;
  return parent_id;
}

std::string FindProgramName() {
  std::string process = "self";
  std::string command_line = ReadProcFile(process, "cmdline");
  for (int i = 0; i < kMaxAncestorCount && IsMultiprocessingChild(command_line); ++i) {
    process = ReadParentId(process);
    const std::string parent_command_line = process.empty() ? "" : ReadProcFile(process, "cmdline");
    if (parent_command_line.empty()) break;
    command_line = parent_command_line;
  }
  return ParseProgramName(command_line);
}

}  // namespace

IdentityCache::IdentityCache() : program_name_(FindProgramName()) { UpdateIdentity({}); }

Identity IdentityCache::GetIdentity() {
  const MutexLock lock(mutex_);
  return identity_;
}

void IdentityCache::UpdateIdentity(platform::ProcessGroup group) {
  --remaining_read_count_;
  Identity identity = FindIdentity(GetEnv, program_name_, group);
  const MutexLock lock(mutex_);
  if (has_process_group_) return;
  has_process_group_ = group.size != 0;
  if (identity == identity_) return;
  LogDebug("identity: job={} rank={} world_size={} local_rank={}", identity.job, identity.rank,
           identity.world_size, identity.local_rank);
  identity_ = std::move(identity);
}

}  // namespace stepscope::runtime
