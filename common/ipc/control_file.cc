#include "common/ipc/control_file.h"

#include <sys/stat.h>

#include <algorithm>

#include "common/base/atomic_file.h"
#include "common/ipc/directory.h"
#include "common/ipc/field_numbers.h"
#include "common/ipc/frame.h"
#include "common/ipc/wire.h"

namespace stepscope::ipc {
namespace {

std::string GetControlPath(const std::string& directory) { return directory + "/control"; }

void ReadConfigField(protozero::pbf_reader& in, CollectorConfig& config) {
  switch (in.tag_and_type()) {
    case wire::Double(ControlField::kBudget):
      config.overhead_budget = in.get_double();
      break;
    case wire::Varint(ControlField::kCollection):
      config.collection = Collection(in.get_enum());
      break;
    case wire::Varint(ControlField::kDetail):
      config.detail = Detail(in.get_enum());
      break;
    case wire::Varint(ControlField::kOpSeries):
      config.max_op_series = in.get_uint32();
      break;
    case wire::Varint(ControlField::kCupti):
      config.cupti = in.get_uint32() != 0;
      break;
    case wire::Varint(ControlField::kTorch):
      config.torch = in.get_uint32() != 0;
      break;
    case wire::Varint(ControlField::kNvtx):
      config.nvtx = in.get_uint32() != 0;
      break;
    case wire::Bytes(ControlField::kTrainingJob):
      config.training_job = in.get_bytes();
      break;
    case wire::Bytes(ControlField::kStepStart):
      config.markers.step_start = in.get_bytes();
      break;
    case wire::Bytes(ControlField::kForwardStart):
      config.markers.forward_start = in.get_bytes();
      break;
    case wire::Bytes(ControlField::kBackwardStart):
      config.markers.backward_start = in.get_bytes();
      break;
    case wire::Bytes(ControlField::kStepEnd):
      config.markers.step_end = in.get_bytes();
      break;
    case wire::Varint(ControlField::kOpEvents):
      config.op_events = OpEvents(in.get_enum());
      break;
    case wire::Bytes(ControlField::kDistributionBounds):
      for (const double bound : in.get_packed_double()) config.distribution_bounds.push_back(bound);
      break;
    default:
      in.skip();
  }
}

}  // namespace

std::string EncodeCollectorConfig(const CollectorConfig& config) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_double(ControlField::kBudget, config.overhead_budget);
  out.add_enum(ControlField::kCollection, static_cast<int32_t>(config.collection));
  out.add_enum(ControlField::kDetail, static_cast<int32_t>(config.detail));
  out.add_uint32(ControlField::kOpSeries, config.max_op_series);
  out.add_bool(ControlField::kCupti, config.cupti);
  out.add_bool(ControlField::kTorch, config.torch);
  out.add_bool(ControlField::kNvtx, config.nvtx);
  out.add_bytes(ControlField::kTrainingJob, config.training_job);
  out.add_bytes(ControlField::kStepStart, config.markers.step_start);
  out.add_bytes(ControlField::kForwardStart, config.markers.forward_start);
  out.add_bytes(ControlField::kBackwardStart, config.markers.backward_start);
  out.add_bytes(ControlField::kStepEnd, config.markers.step_end);
  out.add_enum(ControlField::kOpEvents, static_cast<int32_t>(config.op_events));
  out.add_packed_double(ControlField::kDistributionBounds, config.distribution_bounds.begin(),
                        config.distribution_bounds.end());
  return bytes;
}

std::optional<CollectorConfig> DecodeCollectorConfig(std::string_view bytes) try {
  CollectorConfig config;
  protozero::pbf_reader in(bytes.data(), bytes.size());
  while (in.next()) ReadConfigField(in, config);
  const bool valid =
      config.overhead_budget > 0 && config.overhead_budget <= 1 &&
      config.collection <= Collection::kAll && config.detail <= Detail::kKernel &&
      config.op_events <= OpEvents::kSynchronous && config.max_op_series >= 1 &&
      config.max_op_series <= kMaxOpSeries &&
      std::ranges::all_of(config.distribution_bounds, [](double bound) { return bound > 0; });
  return valid ? std::optional(config) : std::nullopt;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::error_code WriteControlFile(const std::string& directory, const CollectorConfig& config) {
  const auto result = WriteFileAtomically(
      GetControlPath(directory), MakeTemporaryPath(directory), kSharedFileMode, [&](int fd) {
        return WriteFrame(fd, 0, 0, EncodeCollectorConfig(config)) ? std::error_code()
                                                                   : GetErrnoCode();
      });
  return result ? std::error_code() : result.error();
}

std::optional<CollectorConfig> ReadControlFile(const std::string& directory) {
  UniqueFd fd;
  std::string payload;
  if (OpenUntrusted(GetControlPath(directory), fd) != ReadStatus::kOk ||
      !ReadFrame(fd.get(), 0, payload)) {
    return std::nullopt;
  }
  return DecodeCollectorConfig(payload);
}

std::optional<CollectorConfig> ControlFilePoller::ReadIfChanged(const std::string& directory) {
  struct stat status{};
  if (lstat(GetControlPath(directory).c_str(), &status) != 0) return std::nullopt;
  const std::tuple version(status.st_ino, status.st_size, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec);
  if (version_ == version) return std::nullopt;
  std::optional<CollectorConfig> config = ReadControlFile(directory);
  if (config) version_ = version;
  return config;
}

}  // namespace stepscope::ipc
