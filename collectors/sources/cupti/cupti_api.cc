#include "collectors/sources/cupti/cupti_api.h"

#include <format>
#include <utility>

#include "common/base/log.h"

namespace stepscope::cupti {
namespace {

using platform::SharedLibrary;

// The fields that record_decoder.cc reads keep their offsets from CUDA 12.1 through 13.
constexpr uint32_t kMinApiVersion = 18;
constexpr uint32_t kFirstUnknownApiVersion = 140000;
// CUDA 13.0 before Update 1, whose release notes list a deadlock in pausing and a crash in
// flushing.
constexpr uint32_t kUnsafeApiVersion = 130000;

SharedLibrary FindCupti() {
  // PyTorch's copy may have any name, so it is found through the library that depends on it.
  const SharedLibrary libtorch = SharedLibrary::FindLoaded({"libtorch_cpu.so"});
  if (decltype(&cuptiGetVersion) probe; libtorch.Bind("cuptiGetVersion", probe)) return libtorch;
  const auto names = {"libcupti.so.13", "libcupti.so.12"};
  if (const SharedLibrary loaded = SharedLibrary::FindLoaded(names)) return loaded;
  if (const SharedLibrary on_path = SharedLibrary::Load(names)) return on_path;
  return SharedLibrary::Load(
      {"/usr/local/cuda/lib64/libcupti.so", "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so"});
}

// Returns the name of the first of `functions` that `library` lacks, or null.
const char* BindFunctions(const SharedLibrary& library, auto&... functions) {
  const char* missing = nullptr;
  const auto bind = [&](auto& function) {
    if (missing == nullptr && !library.Bind(function.name, function.pointer)) {
      missing = function.name;
    }
  };
  (bind(functions), ...);
  return missing;
}

std::unexpected<CuptiError> MakeVersionError(std::string message) {
  return std::unexpected(CuptiError{StateReason::kUnsupportedVersion, std::move(message)});
}

}  // namespace

std::string CallResult::FormatError() const {
  return std::format("{} returned error {}", function, std::to_underlying(code));
}

void CallResult::LogIfFailed() const noexcept {
  if (!ok()) LogDebug("{} returned error {}", function, std::to_underlying(code));
}

std::expected<void, CuptiError> CuptiApi::Load() {
  const SharedLibrary library = FindCupti();
  if (!library) {
    return std::unexpected(
        CuptiError{StateReason::kLibraryNotFound, "cannot load libcupti.so.13 or libcupti.so.12"});
  }
  const std::string path = library.GetPath();
  if (const char* missing = BindFunctions(
          library, get_version, enable, disable, set_attribute, flush_all, get_next_record,
          get_dropped_records, register_callbacks, register_timestamp_callback, finalize, subscribe,
          unsubscribe, enable_callback, enable_domain, enable_all_domains, supported_domains,
          get_callback_name)) {
    return MakeVersionError(std::format("{} does not provide {}", path, missing));
  }
  if (const CallResult result = get_version(&version); !result.ok()) {
    return MakeVersionError(result.FormatError());
  }
  if (version < kMinApiVersion || version >= kFirstUnknownApiVersion ||
      version == kUnsafeApiVersion) {
    return MakeVersionError(std::format("{} provides API version {}", path, version));
  }

  BindFunctions(library, subscribe_v2);
  clients = SharedLibrary::FindDependents("libcupti");
  std::erase_if(clients, [&](const SharedLibrary& client) {
    decltype(finalize.pointer) client_finalize = nullptr;
    return !client.Bind(finalize.name, client_finalize) || client_finalize != finalize.pointer;
  });
  LogDebug("found CUPTI API version {} through {}; {} loaded libraries link to it", version, path,
           clients.size());
  return {};
}

}  // namespace stepscope::cupti
