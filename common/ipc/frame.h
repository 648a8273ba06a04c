// The layout of the files in the shared directory.
//
// A frame is a checksummed payload:
//
//   0       8         12       16         24         32
//   | magic | version | length | sequence | checksum | payload (protobuf, `length` bytes) ...
//
//   <random>.segment   | frame, even sequence ... | frame, odd sequence ... | exit_counter.h |
//                      0                          kSlotBytes                2 * kSlotBytes
//   control            | frame |
//
// A collector writes its segment, and the exporter writes the control file.
//
// A segment's single writer alternates between the two slots, so one holds a valid frame even if
// the writer dies during a write. Unused bytes are a sparse hole and take no memory. Both sides use
// pread and pwrite instead of mmap, so a full volume or a truncated file causes an error code
// instead of SIGBUS. Neither side blocks the other. Integers are little-endian.
#pragma once

#include <sys/types.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/unique_fd.h"

namespace stepscope::ipc {

inline constexpr uint64_t kFrameMagic = 0x5043'5350'4554'5389;  // "\x89STEPSCP"
// Incremented only for a change that an older reader would misread or reject, such as to the labels
// of a metric. New fields and new metrics are compatible.
inline constexpr uint32_t kFrameVersion = 1;
inline constexpr size_t kSlotBytes = size_t{4} << 20;
inline constexpr mode_t kSharedFileMode = 0644;

struct FrameHeader {
  uint64_t magic;
  uint32_t version;
  uint32_t length;
  uint64_t sequence;
  uint64_t checksum;  // XXH64 of the payload, seeded with `sequence`
};
static_assert(sizeof(FrameHeader) == 32);
static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kMaxPayloadBytes = kSlotBytes - sizeof(FrameHeader);

enum class ReadStatus : uint8_t { kOk, kUnreadable, kNotAFile, kOtherVersion, kCorrupt };

// Opens a regular file without following a symlink or blocking on a FIFO.
ReadStatus OpenUntrusted(const std::string& path, UniqueFd& fd);

// Creates a file that an exporter under another user ID can read, regardless of the umask.
UniqueFd CreateSharedFile(const std::string& path);

// Both set errno on failure, and never raise SIGXFSZ.
bool WriteBytes(int fd, off_t offset, std::string_view bytes);
bool WriteFrame(int fd, off_t offset, uint64_t sequence, std::string_view payload);

ReadStatus ReadFrameHeader(int fd, off_t offset, FrameHeader& header);
ReadStatus ReadFramePayload(int fd, off_t offset, const FrameHeader& header, std::string& payload);
// Reads the header and the payload. Returns false on any failure.
bool ReadFrame(int fd, off_t offset, std::string& payload);

}  // namespace stepscope::ipc
