#include "exporter/trace/trace_request_file.h"

#include <algorithm>
#include <filesystem>

#include "common/ipc/directory.h"
#include "common/ipc/file_lock.h"
#include "exporter/store/directory_reader.h"

namespace stepscope::trace {
namespace {

// Bounds the open descriptors.
constexpr size_t kMaxSpools = 512;

// The request file of a killed command is not locked.
void RemoveStaleRequest(const std::string& path) {
  UniqueFd fd;
  if (ipc::OpenUntrusted(path, fd) == ipc::ReadStatus::kOk && ipc::IsFileLocked(fd.get())) {
    throw std::runtime_error("another `stepscope trace` is running on this job");
  }
  unlink(path.c_str());
}

}  // namespace

TraceRequestFile::TraceRequestFile(std::string directory, ipc::TraceRequest request,
                                   size_t process_count)
    : directory_(std::move(directory)) {
  request.id = std::stoull(ipc::GenerateRandomName()) | 1;
  // The other half stays free for the segments.
  request.max_bytes = std::filesystem::space(directory_).available / 2 / process_count;
  max_spool_bytes_ = std::min(request.max_bytes, ipc::kMaxSpoolBytes);
  suffix_ = ipc::GetSpoolSuffix(request.id);
  const std::string path = ipc::GetTraceRequestPath(directory_);
  RemoveStaleRequest(path);
  fd_ = ipc::CreateSharedFile(path);
  if (!fd_ || !ipc::LockFile(fd_.get(), F_WRLCK) ||
      !ipc::WriteFrame(fd_.get(), 0, 0, ipc::EncodeTraceRequest(request))) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

TraceRequestFile::~TraceRequestFile() {
  unlink(ipc::GetTraceRequestPath(directory_).c_str());
  for (const std::string& file : store::ListFilesWithSuffix(suffix_, directory_)) {
    unlink((directory_ + "/" + file).c_str());
  }
}

std::vector<const ipc::SpoolReader*> TraceRequestFile::ReadResponses() {
  for (const std::string& file : store::ListFilesWithSuffix(suffix_, directory_)) {
    if (spools_.size() < kMaxSpools) spools_.try_emplace(file, directory_ + "/" + file);
  }
  std::vector<const ipc::SpoolReader*> responses;
  for (auto& [file, spool] : spools_) {
    spool.Update();
    responses.push_back(&spool);
  }
  std::ranges::sort(responses, {}, [](const ipc::SpoolReader* response) {
    return std::pair(response->status().rank.size(), response->status().rank);
  });
  return responses;
}

}  // namespace stepscope::trace
