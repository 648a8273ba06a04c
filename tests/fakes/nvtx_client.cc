// Emits ranges through the real NVTX headers, in the formats of user code, XLA and NCCL.
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdint>
#include <string>
#include <thread>

namespace {

nvtxEventAttributes_t MakeEventAttributes(nvtxDomainHandle_t domain, const std::string& text) {
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, text.c_str());
  return event;
}

void PushRange(nvtxDomainHandle_t domain, const std::string& text) {
  const nvtxEventAttributes_t event = MakeEventAttributes(domain, text);
  nvtxDomainRangePushEx(domain, &event);
}

void UseRanges() {
  for (int step = 0; step < 10; ++step) {
    nvtxRangePushA(("step " + std::to_string(step * 999)).c_str());
    nvtxRangePop();
  }
  nvtxRangePushW(L"wide \u00e9");
  nvtxRangePop();
  nvtxRangePop();
  std::thread(nvtxRangeEnd, nvtxRangeStartA("across threads")).join();

  // The stacks of two domains need not nest.
  nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
  nvtxRangePushA("outer");
  PushRange(domain, "registered");
  nvtxRangePop();
  nvtxRangePop();
  nvtxDomainRangePop(domain);
}

void RunModules() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("TSL");
  for (int run = 0; run < 8; ++run) {
    const std::string module = run % 4 == 0 ? "jit_eval_step" : "jit_train_step";
    PushRange(domain, "XlaModule:#hlo_module=" + module + ",program_id=4#");
    PushRange(domain, "Thunk:#name=jit(f)/add,hlo_op=fusion." + std::to_string(run) + "#");
    nvtxDomainRangePop(domain);
    nvtxDomainRangePop(domain);
  }
}

void CallNccl() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  const std::array<uint64_t, 3> arguments{0xabc, 4096, 0};
  const std::array<uint64_t, 3> payload{1, sizeof arguments,
                                        reinterpret_cast<uintptr_t>(arguments.data())};
  for (const char* function :
       {"ncclGroupStart", "ncclAllReduce", "ncclAllReduce", "ncclAllReduce"}) {
    nvtxEventAttributes_t event = MakeEventAttributes(domain, function);
    event.payloadType = static_cast<int32_t>(0xDFBD0009);
    event.payload.ullValue = reinterpret_cast<uintptr_t>(payload.data());
    nvtxDomainRangePushEx(domain, &event);
    nvtxDomainRangePop(domain);
  }
}

}  // namespace

int main() {
  UseRanges();
  RunModules();
  CallNccl();
}
