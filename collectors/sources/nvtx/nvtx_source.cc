#include "collectors/sources/nvtx/nvtx_source.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <utf8cpp/utf8/unchecked.h>

#include <bit>
#include <string>

#include "collectors/core/recording/event_sink.h"
#include "collectors/core/types/kernel_names.h"
#include "collectors/sources/nvtx/annotations.h"
#include "collectors/sources/nvtx/xla_streams.h"
#include "common/base/ascii.h"
#include "common/base/exception_guard.h"
#include "common/base/log.h"

namespace stepscope::nvtx {
namespace {

using recording::ModuleRole;
using recording::Recorder;
using recording::Role;
using recording::Scope;
using recording::ThreadEventBuffer;
using recording::WithEventSink;

enum class DomainOwner : uint8_t { kUser, kXla, kNccl, kLibrary };

// These two are encoded in the NVTX handles themselves, so nothing is stored, looked up or freed.
struct Domain {
  DomainOwner owner = DomainOwner::kUser;
  std::array<uint8_t, 3> padding{};
  uint32_t id = 0;
};
struct Message {
  NameId name = kNoName;
  ScopeKind kind = ScopeKind::kUnrecorded;
  ModuleRole module_role = ModuleRole::kNone;
  Collective collective = Collective::kOther;
  bool registered = true;  // keeps the handle from being null
};

// nvtxPayloadData_t, of an extension that not every toolkit's headers have.
constexpr uint32_t kExtendedPayload = 0xDFBD0009;
struct PayloadData {
  uint64_t schema;
  size_t size;
  const std::byte* bytes;
};

// No address has this bit, so these tokens never collide with those of pushed ranges or of ops.
constexpr uint64_t kStartedRangeBit = uint64_t{1} << 63;

constinit const platform::GpuRuntime* g_gpu_runtime = nullptr;
constinit std::atomic<bool> g_connected = false;
constinit std::atomic<bool> g_allowed = true;
constinit std::atomic<bool> g_saw_xla = false;
constinit std::atomic<uint64_t> g_started_range_count = 0;
constinit XlaStreams g_xla_streams;

std::string_view ToUtf8(const char* text) {
  return text != nullptr ? std::string_view(text) : std::string_view();
}

std::string ToUtf8(const wchar_t* text) {
  const std::wstring_view wide = text != nullptr ? text : L"";
  std::string utf8_text;
  utf8::unchecked::utf32to8(wide.begin(), wide.end(), std::back_inserter(utf8_text));
  return utf8_text;
}

Domain DecodeDomain(nvtxDomainHandle_t handle) { return std::bit_cast<Domain>(handle); }

Message ParseMessage(Domain domain, std::string_view text, ThreadEventBuffer& buffer) {
  if (domain.owner == DomainOwner::kLibrary) return {};
  if (domain.owner == DomainOwner::kNccl) return {.collective = ParseCollective(text)};
  if (domain.owner == DomainOwner::kUser) {
    return {buffer.InternRangeName(text),
            text.empty() ? ScopeKind::kUnrecorded : ScopeKind::kRange};
  }
  const XlaRange range = ParseXlaRange(text);
  if (range.type == XlaRange::Type::kOther) return {};
  if (range.type == XlaRange::Type::kThunk)
    return {buffer.Intern(range.name, true), ScopeKind::kOp};
  g_saw_xla = true;
  return {buffer.Intern(range.name, true), ScopeKind::kRange, GetModuleRole(range.name)};
}

Message ParseMessage(Domain domain, const nvtxEventAttributes_t* event, ThreadEventBuffer& buffer) {
  if (event == nullptr) return {};
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return ParseMessage(domain, ToUtf8(event->message.ascii), buffer);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return ParseMessage(domain, ToUtf8(event->message.unicode), buffer);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return std::bit_cast<Message>(event->message.registered);
    default:
      return {};
  }
}

template <typename Char>
Message ParseMessage(Domain domain, const Char* text, ThreadEventBuffer& buffer) {
  return ParseMessage(domain, ToUtf8(text), buffer);
}

void OpenRange(Recorder& recorder, ThreadEventBuffer& buffer, uint64_t token,
               const Message& message) {
  Scope scope{token};
  if (g_allowed.load(std::memory_order_relaxed)) {
    const bool is_step = message.module_role != ModuleRole::kNone &&
                         g_xla_streams.IsStepCountingContext(g_gpu_runtime->GetCurrentContext());
    scope = {token, message.name, message.kind, is_step ? Role::kModule : Role::kNone,
             message.module_role};
  }
  recorder.Enter(buffer, scope);
}

void CountNcclCall(Recorder& recorder, Collective collective, const nvtxEventAttributes_t& event) {
  if (collective == Collective::kOther || !g_allowed.load(std::memory_order_relaxed)) return;
  NcclCall call;
  if (static_cast<uint32_t>(event.payloadType) == kExtendedPayload && event.payload.ullValue != 0) {
    const auto& data = *reinterpret_cast<const PayloadData*>(event.payload.ullValue);
    call = ParseNcclPayload(collective, {data.bytes, data.size});
  }
  recorder.CountCollective(collective, call.communicator, call.bytes);
}

// Each domain has a separate range stack on each thread.
uint64_t GetStackToken(Domain domain, const ThreadEventBuffer& buffer) {
  return reinterpret_cast<uintptr_t>(&buffer) + 1 + (uint64_t{domain.id % 0x7fff} << 48);
}

bool HasRanges(Domain domain) {
  return domain.owner == DomainOwner::kUser || domain.owner == DomainOwner::kXla;
}

template <typename Source>
int PushRange(nvtxDomainHandle_t handle, const Source* source) {
  const Domain domain = DecodeDomain(handle);
  if (domain.owner == DomainOwner::kLibrary) return NVTX_NO_PUSH_POP_TRACKING;
  WithEventSink(Component::kNvtx, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    const Message message = ParseMessage(domain, source, buffer);
    if (HasRanges(domain))
      return OpenRange(recorder, buffer, GetStackToken(domain, buffer), message);
    if constexpr (std::is_same_v<Source, nvtxEventAttributes_t>) {
      if (source != nullptr) CountNcclCall(recorder, message.collective, *source);
    }
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

int PopRange(nvtxDomainHandle_t handle) {
  const Domain domain = DecodeDomain(handle);
  if (!HasRanges(domain)) return NVTX_NO_PUSH_POP_TRACKING;
  WithEventSink(Component::kNvtx, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    const uint64_t token = GetStackToken(domain, buffer);
    const Scope* const scope = buffer.FindScope(token);
    if (scope == nullptr || scope->role != Role::kModule) return recorder.Exit(buffer, token);
    const Stream stream = g_xla_streams.GetRunningModuleStream(*g_gpu_runtime);
    recorder.Exit(buffer, token, &stream);
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

template <typename Source>
nvtxRangeId_t StartRange(nvtxDomainHandle_t handle, const Source* source) {
  const Domain domain = DecodeDomain(handle);
  if (!HasRanges(domain)) return 0;
  const uint64_t token = kStartedRangeBit | ++g_started_range_count;
  WithEventSink(Component::kNvtx, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    OpenRange(recorder, buffer, token, ParseMessage(domain, source, buffer));
  });
  return token;
}

void EndRange(nvtxDomainHandle_t, nvtxRangeId_t token) {
  if ((token & kStartedRangeBit) == 0) return;
  WithEventSink(Component::kNvtx, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    recorder.Exit(buffer, token);
  });
}

template <typename Char>
nvtxStringHandle_t RegisterString(nvtxDomainHandle_t domain, const Char* text) {
  Message message;
  WithEventSink(Component::kNvtx, [&](Recorder&, ThreadEventBuffer& buffer) {
    message = ParseMessage(DecodeDomain(domain), text, buffer);
  });
  return std::bit_cast<nvtxStringHandle_t>(message);
}

template <typename Char>
nvtxDomainHandle_t CreateDomain(const Char* text) {
  Domain domain{DomainOwner::kLibrary};
  CatchExceptions(Component::kNvtx, [&] {
    const std::string name = ToLowercase(ToUtf8(text));
    domain.id = static_cast<uint32_t>(std::hash<std::string>()(name)) | 1;
    // These libraries annotate their internals, which would mask the op that called them.
    if (ContainsAny(name, {"cccl", "cublas", "cudnn", "nvshmem"})) return;
    domain.owner = name == "tsl"    ? DomainOwner::kXla
                   : name == "nccl" ? DomainOwner::kNccl
                                    : DomainOwner::kUser;
  });
  // XLA names its kernels for jax.profiler only if it has no domain.
  if (domain.owner == DomainOwner::kXla && !g_allowed) return nullptr;
  return std::bit_cast<nvtxDomainHandle_t>(domain);
}

void NameStream(void* stream, const char* name) {
  if (ToUtf8(name) != "Compute") return;
  if (void* context = g_gpu_runtime->GetStreamContext(stream)) {
    LogDebug("XLA computes on stream {} in context {}", stream, context);
    g_xla_streams.SetComputeStream(context, stream);
  }
}

template <auto kFunction, typename... Arguments>
auto CallInDefaultDomain(Arguments... arguments) {
  return kFunction(nullptr, arguments...);
}

// A client's callback slots for one NVTX module. Unset slots are no-ops.
class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& client, NvtxCallbackModule module) {
    if (client.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <typename Function>
  void SetCallback(unsigned id, Function* function) {
    if (id < size_ && slots_[id] != nullptr) {
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

bool ConnectClient(ExportTableGetter get_export_table, const platform::GpuRuntime& gpu_runtime) {
  const auto* const client =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  if (client == nullptr || client->struct_size < sizeof *client) {
    LogDebug("rejecting an NVTX client: its callback table has {} bytes, expected at least {}",
             client != nullptr ? client->struct_size : 0, sizeof *client);
    return false;
  }
  g_gpu_runtime = &gpu_runtime;
  using Event = nvtxEventAttributes_t;

  FunctionTable core(*client, NVTX_CB_MODULE_CORE);
  core.SetCallback(NVTX_CBID_CORE_RangePushA, CallInDefaultDomain<PushRange<char>, const char*>);
  core.SetCallback(NVTX_CBID_CORE_RangePushW,
                   CallInDefaultDomain<PushRange<wchar_t>, const wchar_t*>);
  core.SetCallback(NVTX_CBID_CORE_RangePushEx, CallInDefaultDomain<PushRange<Event>, const Event*>);
  core.SetCallback(NVTX_CBID_CORE_RangePop, +[] { return PopRange(nullptr); });
  core.SetCallback(NVTX_CBID_CORE_RangeStartA, CallInDefaultDomain<StartRange<char>, const char*>);
  core.SetCallback(NVTX_CBID_CORE_RangeStartW,
                   CallInDefaultDomain<StartRange<wchar_t>, const wchar_t*>);
  core.SetCallback(NVTX_CBID_CORE_RangeStartEx,
                   CallInDefaultDomain<StartRange<Event>, const Event*>);
  core.SetCallback(NVTX_CBID_CORE_RangeEnd, +[](nvtxRangeId_t token) { EndRange(nullptr, token); });

  FunctionTable domains(*client, NVTX_CB_MODULE_CORE2);
  domains.SetCallback(NVTX_CBID_CORE2_DomainCreateA, CreateDomain<char>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainCreateW, CreateDomain<wchar_t>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRegisterStringA, RegisterString<char>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRegisterStringW, RegisterString<wchar_t>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRangePushEx, PushRange<Event>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRangePop, PopRange);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRangeStartEx, StartRange<Event>);
  domains.SetCallback(NVTX_CBID_CORE2_DomainRangeEnd, EndRange);

  FunctionTable(*client, NVTX_CB_MODULE_CUDA).SetCallback(NVTX_CBID_CUDA_NameCuStreamA, NameStream);
  g_connected = true;
  LogDebug("connected an NVTX client");
  return true;
}

void SetAllowed(bool allowed) { g_allowed = allowed; }

CollectorState GetState() {
  if (!g_allowed) return CollectorState::Off();
  return g_connected ? CollectorState{} : CollectorState::Unavailable(StateReason::kNotUsed);
}

bool HasSeenXla() { return g_saw_xla; }

}  // namespace stepscope::nvtx
