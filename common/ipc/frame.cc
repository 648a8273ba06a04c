#include "common/ipc/frame.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/base/atomic_file.h"

namespace stepscope::ipc {
namespace {

// Writing past `ulimit -f` raises SIGXFSZ, which would terminate the job.
bool FitsFileSizeLimit(size_t end) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur;
}

}  // namespace

ReadStatus OpenUntrusted(const std::string& path, UniqueFd& fd) {
  fd = UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
  if (!fd) {
    const bool link_or_socket = errno == ELOOP || errno == ENXIO;
    return link_or_socket ? ReadStatus::kNotAFile : ReadStatus::kUnreadable;
  }
  struct stat status{};
  if (fstat(fd.get(), &status) != 0) return ReadStatus::kUnreadable;
  return S_ISREG(status.st_mode) ? ReadStatus::kOk : ReadStatus::kNotAFile;
}

UniqueFd CreateSharedFile(const std::string& path) {
  return CreateExclusiveFile(path, kSharedFileMode);
}

bool WriteBytes(int fd, off_t offset, std::string_view bytes) {
  if (!FitsFileSizeLimit(offset + bytes.size())) {
    errno = EFBIG;
    return false;
  }
  errno = ENOSPC;  // A short write does not set errno.
  return pwrite(fd, bytes.data(), bytes.size(), offset) == static_cast<ssize_t>(bytes.size());
}

bool WriteFrame(int fd, off_t offset, uint64_t sequence, std::string_view payload) {
  if (payload.size() > kMaxPayloadBytes) {
    errno = EFBIG;
    return false;
  }
  const FrameHeader header{kFrameMagic, kFrameVersion, static_cast<uint32_t>(payload.size()),
                           sequence, XXH64(payload.data(), payload.size(), sequence)};
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame += payload;
  return WriteBytes(fd, offset, frame);
}

ReadStatus ReadFrameHeader(int fd, off_t offset, FrameHeader& header) {
  if (pread(fd, &header, sizeof header, offset) != sizeof header || header.magic != kFrameMagic) {
    return ReadStatus::kCorrupt;
  }
  if (header.version != kFrameVersion) return ReadStatus::kOtherVersion;
  return header.length <= kMaxPayloadBytes ? ReadStatus::kOk : ReadStatus::kCorrupt;
}

ReadStatus ReadFramePayload(int fd, off_t offset, const FrameHeader& header, std::string& payload) {
  payload.resize(header.length);
  const ssize_t bytes_read =
      pread(fd, payload.data(), payload.size(), offset + off_t{sizeof header});
  const bool valid = bytes_read == static_cast<ssize_t>(payload.size()) &&
                     XXH64(payload.data(), payload.size(), header.sequence) == header.checksum;
  return valid ? ReadStatus::kOk : ReadStatus::kCorrupt;
}

bool ReadFrame(int fd, off_t offset, std::string& payload) {
  FrameHeader header{};
  return ReadFrameHeader(fd, offset, header) == ReadStatus::kOk &&
         ReadFramePayload(fd, offset, header, payload) == ReadStatus::kOk;
}

}  // namespace stepscope::ipc
