#include "common/ipc/segment_file.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/base/atomic_file.h"
#include "common/base/exception_guard.h"
#include "common/base/mutex.h"
#include "common/ipc/directory.h"
#include "common/ipc/file_lock.h"

namespace stepscope::ipc {
namespace {

off_t GetSlotOffset(uint64_t sequence) { return static_cast<off_t>(sequence % 2 * kSlotBytes); }

// A forked child that kept a segment's descriptor would keep its lock after the writer has exited.
// The mutex is held while a segment has a descriptor or mapping that a child would keep.
struct OpenSegments {
  Mutex mutex;
  std::set<std::optional<GuardedFd>*> descriptors STEPSCOPE_GUARDED_BY(mutex);
};

// Never destroyed, because the last snapshot is written while the process exits.
OpenSegments* g_open_segments = nullptr;

void LockOpenSegments() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS { g_open_segments->mutex.lock(); }
void UnlockOpenSegments() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS { g_open_segments->mutex.unlock(); }
void CloseSegmentsInChild() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS {
  for (std::optional<GuardedFd>* descriptor : g_open_segments->descriptors) descriptor->reset();
  UnlockOpenSegments();
}

OpenSegments& GetOpenSegments() {
  static OpenSegments* const segments = [] {
    g_open_segments = new OpenSegments;
    pthread_atfork(LockOpenSegments, UnlockOpenSegments, CloseSegmentsInChild);
    return g_open_segments;
  }();
  return *segments;
}

void AddStepsAfterLastSnapshot(int fd, Snapshot& snapshot) {
  constexpr double kMaxExactCount = 0x1p53;
  const auto steps = std::ranges::find(snapshot.series, Metric::kSteps, &Series::metric);
  if (steps == snapshot.series.end() || steps->value >= kMaxExactCount) return;
  steps->value = static_cast<double>(ReadExitCount(fd, static_cast<uint64_t>(steps->value)));
}

}  // namespace

SegmentWriter::SegmentWriter(std::string directory, ExitCounter* exit_counter)
    : directory_(std::move(directory)), exit_counter_(exit_counter) {
  OpenSegments& segments = GetOpenSegments();
  const MutexLock lock(segments.mutex);
  segments.descriptors.insert(&fd_);
}

SegmentWriter::~SegmentWriter() {
  OpenSegments& segments = GetOpenSegments();
  const MutexLock lock(segments.mutex);
  segments.descriptors.erase(&fd_);
  fd_.reset();
}

std::error_code SegmentWriter::Publish(const Snapshot& snapshot) {
  const std::string payload = EncodeSnapshot(snapshot);
  const std::optional<struct stat> status = fd_ ? fd_->GetStatus() : std::nullopt;
  const bool is_open = status && status->st_nlink > 0;
  if (!is_open) {
    if (const std::error_code error = CreateSegment(payload)) return error;
  } else if (WriteFrame(GetSegmentFd(), GetSlotOffset(sequence_ + 1), sequence_ + 1, payload)) {
    ++sequence_;
  } else {
    return GetErrnoCode();
  }
  if (exit_counter_ != nullptr) {
    UpdateExitCounter(snapshot,
                      !is_open || status->st_size < kExitCounterOffset + off_t{kExitCounterBytes});
  }
  return {};
}

std::error_code SegmentWriter::CreateSegment(std::string_view payload) {
  if (const std::error_code error = PrepareDirectory(directory_)) return error;
  if (name_.empty()) name_ = GenerateRandomName();
  const std::string path = directory_ + "/" + name_ + std::string(kSegmentSuffix);
  const MutexLock lock(GetOpenSegments().mutex);
  auto file =
      WriteFileAtomically(path, MakeTemporaryPath(directory_), kSharedFileMode, [&](int fd) {
        const bool written =
            LockFile(fd, F_WRLCK) && WriteFrame(fd, GetSlotOffset(sequence_), sequence_, payload);
        return written ? std::error_code() : GetErrnoCode();
      });
  if (!file) return file.error();
  fd_.emplace(std::move(*file));
  return {};
}

void SegmentWriter::UpdateExitCounter(const Snapshot& snapshot, bool needs_words) {
  if (needs_words || !exit_counter_->attached()) {
    const MutexLock lock(GetOpenSegments().mutex);
    const std::error_code error = exit_counter_->AttachFile(GetSegmentFd());
    if (error && !std::exchange(exit_counter_failed_, true)) {
      RecordInternalError(Component::kRuntime,
                          "cannot map the exit counter, so a killed process loses the steps after "
                          "its last snapshot: " +
                              error.message());
    }
  }
  const auto steps = std::ranges::find(snapshot.series, Metric::kSteps, &Series::metric);
  if (steps != snapshot.series.end())
    exit_counter_->EnableFrom(static_cast<uint64_t>(steps->value));
}

SegmentContents ReadSegment(const std::string& path) {
  SegmentContents contents;
  UniqueFd fd;
  contents.status = OpenUntrusted(path, fd);
  if (contents.status != ReadStatus::kOk) return contents;

  // Checks liveness first, so that the snapshot of a writer reported as exited is its last one.
  contents.writer_alive = IsFileLocked(fd.get());

  struct Slot {
    off_t offset;
    FrameHeader header{};
    ReadStatus status{};
  };
  std::array<Slot, 2> slots{{{GetSlotOffset(0)}, {GetSlotOffset(1)}}};
  for (Slot& slot : slots) slot.status = ReadFrameHeader(fd.get(), slot.offset, slot.header);
  if (slots[1].header.sequence > slots[0].header.sequence) std::swap(slots[0], slots[1]);

  contents.status = ReadStatus::kCorrupt;
  std::string payload;
  for (const Slot& slot : slots) {
    if (slot.status == ReadStatus::kOtherVersion) contents.status = slot.status;
    if (slot.status != ReadStatus::kOk) continue;
    contents.bytes_read += slot.header.length;
    if (ReadFramePayload(fd.get(), slot.offset, slot.header, payload) != ReadStatus::kOk) continue;
    if (auto snapshot = DecodeSnapshot(payload)) {
      if (!contents.writer_alive) AddStepsAfterLastSnapshot(fd.get(), *snapshot);
      return {ReadStatus::kOk, contents.writer_alive, contents.bytes_read, std::move(*snapshot)};
    }
  }
  return contents;
}

}  // namespace stepscope::ipc
