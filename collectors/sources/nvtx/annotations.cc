#include "collectors/sources/nvtx/annotations.h"

#include <cstring>
#include <string>

#include "common/base/ascii.h"

namespace stepscope::nvtx {
namespace {

std::string_view FindAttribute(std::string_view key, std::string_view text) {
  const size_t start = text.find(key);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + key.size());
  return text.substr(0, text.find_first_of(",#"));
}

uint64_t ReadWord(size_t index, std::span<const std::byte> bytes) {
  uint64_t word = 0;
  if (bytes.size() >= (index + 1) * sizeof word) {
    std::memcpy(&word, bytes.data() + index * sizeof word, sizeof word);
  }
  return word;
}

// Returns the words of `name` in lower case, each between underscores: "_jit_train_step_".
std::string SplitWords(std::string_view name) {
  std::string words = "_";
  char previous = '_';
  for (const char c : name) {
    const bool is_boundary = !IsLetter(c) || (IsUpper(c) && !IsUpper(previous));
    if (is_boundary && words.back() != '_') words += '_';
    if (IsLetter(c)) words += c;
    previous = c;
  }
  return ToLowercase(words) + '_';
}

}  // namespace

XlaRange ParseXlaRange(std::string_view text) {
  XlaRange range;
  if (text.starts_with("XlaModule:#"))
    range = {XlaRange::Type::kModule, FindAttribute("hlo_module=", text)};
  if (text.starts_with("Thunk:#")) range = {XlaRange::Type::kThunk, FindAttribute("hlo_op=", text)};
  return range.name.empty() ? XlaRange{} : range;
}

recording::ModuleRole GetModuleRole(std::string_view module) {
  using enum recording::ModuleRole;
  const std::string words = SplitWords(module);
  const auto contains = [&](std::initializer_list<std::string_view> patterns) {
    return ContainsAny(words, patterns);
  };
  if (contains({"_eval", "_test", "_val_", "_valid", "_predict", "_infer", "_init", "_create",
                "_dynamic_update"})) {
    return kNone;
  }
  const bool is_training = contains({"_train", "_pretrain", "_finetun"});
  // These update state other than the parameters.
  if (!is_training && contains({"_ema_", "_target", "_polyak", "_metric", "_stats_", "_buffer",
                                "_priorit", "_cache", "_lr_", "_schedule"})) {
    return kNone;
  }
  const bool is_update = contains({"update"});
  const bool is_step = contains({"step"});
  if ((contains({"_apply_"}) && (is_update || contains({"_grad"}))) ||
      (contains({"_opt_", "_optim_", "_optimizer_", "_adam", "_sgd_"}) &&
       (is_update || is_step || contains({"_apply_"})))) {
    return kOptimizer;
  }
  if (is_training) return kTrain;
  if (is_update) return kUpdate;
  if (!is_step) return kNone;
  return contains({"_grad", "_accum", "_micro", "_backward"}) ? kGradient : kStep;
}

NcclCall ParseNcclPayload(Collective collective, std::span<const std::byte> payload) {
  // The size comes first, then any peer, root or operator. NCCL 2.25 prepends the communicator.
  const bool has_only_size =
      collective == Collective::kAllGather || collective == Collective::kAllToAll;
  if (payload.size() < (has_only_size ? 16U : 24U)) return {0, ReadWord(0, payload)};
  return {ReadWord(0, payload), ReadWord(1, payload)};
}

}  // namespace stepscope::nvtx
