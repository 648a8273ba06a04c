#include "common/ipc/trace_file.h"

#include <algorithm>
#include <utility>

#include "common/ipc/directory.h"
#include "common/ipc/field_numbers.h"
#include "common/ipc/file_lock.h"
#include "common/ipc/wire.h"

namespace stepscope::ipc {
namespace {

constexpr size_t kTargetFrameBytes = 256 << 10;
// Reserved for the final status frame.
constexpr uint64_t kStatusFrameBytes = 1024;
// Exceeds any real time or duration; the sum of two such values cannot overflow.
constexpr int64_t kMaxNanos = int64_t{1} << 62;
constexpr int64_t kMinUnixNanos = kMaxNanos / 16;

bool IsValidTime(int64_t nanos) { return nanos >= 0 && nanos < kMaxNanos; }

void AddSlice(const TraceSlice& slice, std::string& payload) {
  protozero::pbf_writer chunk(payload);
  protozero::pbf_writer out(chunk, ChunkField::kSlice);
  out.add_enum(SliceField::kKind, static_cast<int32_t>(slice.kind));
  out.add_bytes(SliceField::kName, slice.name);
  out.add_int64(SliceField::kStart, slice.start_unix_ns);
  out.add_int64(SliceField::kDuration, slice.duration_ns);
  out.add_uint32(SliceField::kLane, slice.lane);
  if (slice.kind < TraceSlice::Kind::kKernel) return;
  out.add_uint32(SliceField::kDevice, slice.device);
  out.add_int64(SliceField::kLaunched, slice.launched_unix_ns);
  out.add_bytes(SliceField::kOp, slice.op);
  out.add_uint64(SliceField::kBytes, slice.bytes);
  out.add_packed_int32(SliceField::kGeometry, slice.geometry.begin(), slice.geometry.end());
}

std::string EncodeStatus(const TraceChunk& chunk, TraceEnd end) {
  std::string payload;
  protozero::pbf_writer out(payload);
  out.add_bytes(ChunkField::kRank, chunk.rank);
  out.add_uint32(ChunkField::kSteps, chunk.steps);
  out.add_bool(ChunkField::kGaps, chunk.has_gaps);
  out.add_enum(ChunkField::kEnd, static_cast<int32_t>(end));
  return payload;
}

void ReadGeometry(protozero::pbf_reader& in, TraceSlice& slice) {
  size_t index = 0;
  for (const int32_t value : in.get_packed_int32()) {
    if (index < slice.geometry.size()) slice.geometry[index++] = value;
  }
}

void ReadSlice(protozero::pbf_reader in, std::vector<TraceSlice>& slices) {
  TraceSlice slice;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case wire::Varint(SliceField::kKind):
        slice.kind = TraceSlice::Kind(in.get_enum());
        break;
      case wire::Bytes(SliceField::kName):
        slice.name = in.get_bytes();
        break;
      case wire::Varint(SliceField::kStart):
        slice.start_unix_ns = in.get_int64();
        break;
      case wire::Varint(SliceField::kDuration):
        slice.duration_ns = in.get_int64();
        break;
      case wire::Varint(SliceField::kLane):
        slice.lane = in.get_uint32();
        break;
      case wire::Varint(SliceField::kDevice):
        slice.device = in.get_uint32();
        break;
      case wire::Varint(SliceField::kLaunched):
        slice.launched_unix_ns = in.get_int64();
        break;
      case wire::Bytes(SliceField::kOp):
        slice.op = in.get_bytes();
        break;
      case wire::Varint(SliceField::kBytes):
        slice.bytes = in.get_uint64();
        break;
      case wire::Bytes(SliceField::kGeometry):
        ReadGeometry(in, slice);
        break;
      default:
        in.skip();
    }
  }
  // Rejecting start times near zero stops a file from filling memory with slices of a few bytes.
  if (slice.kind <= TraceSlice::Kind::kMemset && slice.start_unix_ns > kMinUnixNanos &&
      IsValidTime(slice.start_unix_ns) && IsValidTime(slice.duration_ns) &&
      IsValidTime(slice.launched_unix_ns)) {
    slices.push_back(std::move(slice));
  }
}

void ReadChunk(const std::string& payload, TraceChunk& chunk) try {
  for (protozero::pbf_reader in(payload); in.next();) {
    switch (in.tag_and_type()) {
      case wire::Bytes(ChunkField::kRank):
        chunk.rank = in.get_bytes();
        break;
      case wire::Bytes(ChunkField::kSlice):
        ReadSlice(in.get_message(), chunk.slices);
        break;
      case wire::Varint(ChunkField::kSteps):
        chunk.steps = in.get_uint32();
        break;
      case wire::Varint(ChunkField::kGaps):
        chunk.has_gaps |= in.get_uint32() != 0;
        break;
      case wire::Varint(ChunkField::kEnd):
        chunk.end = std::min(TraceEnd(in.get_enum()), TraceEnd::kJobEnded);
        break;
      default:
        in.skip();
    }
  }
} catch (const protozero::exception&) {
  chunk.has_gaps = true;
}

}  // namespace

std::string GetTraceRequestPath(const std::string& directory) {
  return directory + "/trace-request";
}
std::string GetSpoolSuffix(uint64_t request_id) {
  return "." + std::to_string(request_id) + std::string(kSpoolExtension);
}

std::string EncodeTraceRequest(const TraceRequest& request) {
  std::string payload;
  protozero::pbf_writer out(payload);
  out.add_uint64(RequestField::kId, request.id);
  out.add_bytes(RequestField::kTrainingJob, request.training_job);
  out.add_int64(RequestField::kStart, request.start_unix_ns);
  out.add_int64(RequestField::kDeadline, request.deadline_unix_ns);
  out.add_uint32(RequestField::kSteps, request.steps);
  out.add_uint64(RequestField::kMaxBytes, request.max_bytes);
  return payload;
}

std::optional<TraceRequest> ReadTraceRequest(const std::string& directory) try {
  UniqueFd fd;
  std::string payload;
  if (OpenUntrusted(GetTraceRequestPath(directory), fd) != ReadStatus::kOk ||
      !IsFileLocked(fd.get()) || !ReadFrame(fd.get(), 0, payload)) {
    return std::nullopt;
  }
  TraceRequest request;
  for (protozero::pbf_reader in(payload); in.next();) {
    switch (in.tag_and_type()) {
      case wire::Varint(RequestField::kId):
        request.id = in.get_uint64();
        break;
      case wire::Bytes(RequestField::kTrainingJob):
        request.training_job = in.get_bytes();
        break;
      case wire::Varint(RequestField::kStart):
        request.start_unix_ns = in.get_int64();
        break;
      case wire::Varint(RequestField::kDeadline):
        request.deadline_unix_ns = in.get_int64();
        break;
      case wire::Varint(RequestField::kSteps):
        request.steps = in.get_uint32();
        break;
      case wire::Varint(RequestField::kMaxBytes):
        request.max_bytes = in.get_uint64();
        break;
      default:
        in.skip();
    }
  }
  const bool valid = IsValidTime(request.start_unix_ns) && IsValidTime(request.deadline_unix_ns);
  return valid ? std::optional(request) : std::nullopt;
} catch (const protozero::exception&) {
  return std::nullopt;
}

SpoolWriter::SpoolWriter(const std::string& directory, const TraceRequest& request)
    : path_(directory + "/" + GenerateRandomName() + GetSpoolSuffix(request.id)),
      fd_(std::in_place, CreateSharedFile(path_)),
      max_bytes_(std::min(request.max_bytes, kMaxSpoolBytes)) {}

SpoolWriter::~SpoolWriter() { unlink(path_.c_str()); }

bool SpoolWriter::Append(const TraceChunk& chunk) {
  TraceEnd end = chunk.end;
  for (auto slice = chunk.slices.begin(); slice != chunk.slices.end();) {
    const uint64_t capacity = max_bytes_ - std::min(max_bytes_, size_ + 2 * kStatusFrameBytes);
    std::string payload;
    while (slice != chunk.slices.end() &&
           payload.size() < std::min<uint64_t>(kTargetFrameBytes, capacity)) {
      AddSlice(*slice++, payload);
    }
    if (payload.empty() || !AppendFrame(payload)) {
      end = TraceEnd::kTooLarge;
      break;
    }
  }
  if (end == TraceEnd::kInProgress && size_ + kStatusFrameBytes > max_bytes_)
    end = TraceEnd::kTooLarge;
  return AppendFrame(EncodeStatus(chunk, end)) && end == TraceEnd::kInProgress;
}

bool SpoolWriter::AppendFrame(std::string_view payload) {
  if (!fd_ || !fd_->GetStatus()) {
    fd_.emplace(UniqueFd(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)));
  }
  if (!WriteFrame(fd_->GetIfOwned(), static_cast<off_t>(size_), 0, payload)) return false;
  size_ += sizeof(FrameHeader) + payload.size();
  return true;
}

bool HasLaunchTime(const TraceSlice& slice) {
  return slice.kind == TraceSlice::Kind::kKernel && slice.launched_unix_ns > kMinUnixNanos;
}

void SpoolReader::Update() {
  std::string payload;
  while (offset_ < kMaxSpoolBytes && ReadFrame(fd_.get(), static_cast<off_t>(offset_), payload)) {
    SpoolFrame frame{offset_, slice_count_};
    offset_ += sizeof(FrameHeader) + payload.size();
    ReadChunk(payload, status_);
    const std::vector<TraceSlice> slices = std::exchange(status_.slices, {});
    for (const TraceSlice& slice : slices) {
      frame.earliest_start_unix_ns = std::min(frame.earliest_start_unix_ns, slice.start_unix_ns);
      if (!HasLaunchTime(slice)) continue;
      frame.earliest_launch_unix_ns =
          std::min(frame.earliest_launch_unix_ns, slice.launched_unix_ns);
    }
    slice_count_ += slices.size();
    if (!slices.empty()) frames_.push_back(frame);
  }
}

std::vector<TraceSlice> SpoolReader::ReadSlices(const SpoolFrame& frame) const {
  std::string payload;
  TraceChunk chunk;
  if (ReadFrame(fd_.get(), static_cast<off_t>(frame.offset), payload)) ReadChunk(payload, chunk);
  return std::move(chunk.slices);
}

}  // namespace stepscope::ipc
