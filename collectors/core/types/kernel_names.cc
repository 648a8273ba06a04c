#include "collectors/core/types/kernel_names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "common/base/ascii.h"

namespace stepscope::inline types {
namespace {

// The demangler's stack use grows with the symbol's length.
constexpr size_t kMaxSymbolBytes = 4096;

std::string Demangle(std::string_view symbol) {
  std::string text(symbol.substr(0, kMaxSymbolBytes));
  if (!text.starts_with("_Z")) return text;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? demangled.get() : text;
}

struct LastIdentifier {
  std::string_view name;
  std::string_view suffix;  // starts with the identifier's template arguments, if it has any
};

// Returns the last identifier outside all brackets, before the first top-level comma.
LastIdentifier FindLastIdentifier(std::string_view text) {
  LastIdentifier last;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size() && depth >= 0; ++i) {
    const char c = i < text.size() ? text[i] : ' ';
    if (!std::string_view("<>(){}[] :,*&").contains(c)) continue;
    if (depth == 0 && i > start) last = {text.substr(start, i - start), text.substr(i)};
    if (depth == 0 && c == ',') break;
    if (std::string_view("<({[").contains(c)) ++depth;
    if (std::string_view(">)}]").contains(c)) --depth;
    start = i + 1;
  }
  return last;
}

std::string GetShortName(std::string_view demangled) {
  LastIdentifier last = FindLastIdentifier(demangled);
  // CUTLASS and others launch everything through one template, whose argument is the real name.
  const bool is_launcher = last.name == "Kernel" || last.name == "Kernel2" ||
                           last.name == "kernel" || last.name == "device_kernel";
  if (is_launcher && last.suffix.starts_with('<')) {
    const std::string_view argument = FindLastIdentifier(last.suffix.substr(1)).name;
    if (argument.size() > last.name.size()) last.name = argument;
  }
  return std::string(last.name.empty() ? "unnamed" : last.name);
}

// Searches an identifier for tokens, ignoring case. A token ends at punctuation, between a letter
// and a digit, and before a capitalized word, so that "adam" is in "FusedAdamW" but not in
// "hadamard".
class TokenMatcher {
 public:
  explicit TokenMatcher(std::string_view text) : text_(text), lower_(ToLowercase(text)) {}

  // Each pattern is lowercase and spans whole tokens. A `*` at either end allows a partial token.
  bool HasAny(std::initializer_list<std::string_view> patterns) const {
    return std::ranges::any_of(patterns, [&](auto pattern) { return HasPattern(pattern); });
  }
  bool StartsWith(std::string_view prefix) const { return lower_.starts_with(prefix); }

 private:
  bool HasPattern(std::string_view pattern) const {
    const bool partial_start = pattern.starts_with('*');
    const bool partial_end = pattern.ends_with('*');
    pattern.remove_prefix(partial_start ? 1 : 0);
    pattern.remove_suffix(partial_end ? 1 : 0);
    for (size_t i = lower_.find(pattern); i != std::string::npos; i = lower_.find(pattern, i + 1)) {
      if ((partial_start || IsBoundary(i)) && (partial_end || IsBoundary(i + pattern.size()))) {
        return true;
      }
    }
    return false;
  }

  bool IsBoundary(size_t index) const {
    if (index == 0 || index == text_.size()) return true;
    const char previous = text_[index - 1];
    const char current = text_[index];
    if (!IsLetter(previous) || !IsLetter(current)) return true;
    const bool starts_word =
        index + 1 < text_.size() && IsLetter(text_[index + 1]) && !IsUpper(text_[index + 1]);
    return IsUpper(current) && (!IsUpper(previous) || starts_word);
  }

  std::string_view text_;
  std::string lower_;
};

bool IsMatmul(const TokenMatcher& name) {
  return name.HasAny({"*gemm*", "*gemv*", "nvjet", "*matmul*", "cublas*"});
}

bool IsNormalization(const TokenMatcher& name) {
  return name.HasAny({"layer_norm", "*layernorm*", "batch_norm", "*batchnorm*", "group_norm",
                      "*groupnorm*", "rms_norm", "*rmsnorm*", "instance_norm", "bn_fw*", "bn_bw*",
                      "ln_fwd", "ln_bwd", "gammabeta", "rowwisemoments"});
}

bool IsOptimizer(const TokenMatcher& name) {
  return name.HasAny({"adam", "adamw", "adamax", "nadam", "radam", "sgd", "adagrad", "rmsprop",
                      "lamb", "fusedoptimizer"});
}

bool IsConvolution(const TokenMatcher& name) {
  if (name.HasAny({"conv", "convol*", "winograd*", "scudnn", "implicit_gemm"})) return true;
  // Libraries use these terms for the passes of linear layers too.
  return name.HasAny({"fprop", "dgrad", "wgrad"}) && (!IsMatmul(name) || name.HasAny({"implicit"}));
}

Category CategorizeByFamily(const TokenMatcher& name) {
  if (name.HasAny({"attention", "attn", "flash", "fmha*", "sdpa"})) return Category::kAttention;
  if (IsNormalization(name)) return Category::kNormalization;
  if (IsConvolution(name)) return Category::kConvolution;
  return IsOptimizer(name) ? Category::kOptimizer : Category::kOther;
}

Category CategorizeKernel(const TokenMatcher& name) {
  // TorchInductor lists the ops next to the fused ones too, such as the convolution before a ReLU.
  const bool is_pointwise = name.StartsWith("triton_poi") || name.StartsWith("triton_for");
  if (is_pointwise || name.StartsWith("triton_red") || name.StartsWith("triton_per")) {
    if (IsNormalization(name)) return Category::kNormalization;
    return is_pointwise ? Category::kElementwise : Category::kReduction;
  }
  if (const Category family = CategorizeByFamily(name); family != Category::kOther) return family;
  if (IsMatmul(name) || name.StartsWith("triton_tem")) return Category::kMatmul;
  if (name.HasAny({"reduce", "reduction", "*softmax*", "nll_loss", "cross_entropy"})) {
    return Category::kReduction;
  }
  if (name.HasAny({"elementwise", "multi_tensor_apply", "dropout"}) || name.StartsWith("loop_")) {
    return Category::kElementwise;
  }
  return Category::kOther;
}

// Returns std::nullopt if the kernel does not communicate between GPUs.
std::optional<Collective> FindCollective(std::string_view short_name) {
  const TokenMatcher name(short_name);
  if (name.StartsWith("nccl")) return ParseCollective(short_name);
  // These kernels compute, or copy to and from a collective's buffers.
  if (name.StartsWith("triton_") || IsMatmul(name) || name.HasAny({"copy"})) return std::nullopt;
  if (name.HasAny({"all_reduce", "allreduce", "cross_device_reduce"}))
    return Collective::kAllReduce;
  if (name.HasAny({"all_gather", "allgather"})) return Collective::kAllGather;
  if (name.HasAny({"reduce_scatter", "reducescatter"})) return Collective::kReduceScatter;
  if (name.HasAny({"all_to_all", "alltoall*"})) return Collective::kAllToAll;
  if (name.HasAny({"multimem", "userbuffers"})) return Collective::kOther;
  return std::nullopt;
}

}  // namespace

KernelDescription DescribeKernel(std::string_view symbol) {
  const std::string demangled = Demangle(symbol);
  KernelDescription kernel{GetShortName(demangled)};
  if (const std::optional<Collective> collective = FindCollective(kernel.short_name)) {
    kernel.category = Category::kCollective;
    kernel.collective = *collective;
    return kernel;
  }
  kernel.category = CategorizeKernel(TokenMatcher(kernel.short_name));
  // Template arguments often name the operation but may name a related one, so they are a fallback.
  const TokenMatcher full_name(demangled);
  if (kernel.category == Category::kOther) kernel.category = CategorizeKernel(full_name);
  if (kernel.category == Category::kElementwise && IsOptimizer(full_name)) {
    kernel.category = Category::kOptimizer;
  }
  return kernel;
}

Category CategorizeOp(std::string_view op) {
  // A range named "attention" also contains projections, so only single operators qualify.
  return op.starts_with("aten::") ? CategorizeByFamily(TokenMatcher(op)) : Category::kOther;
}

Collective ParseCollective(std::string_view name) {
  // Each name precedes the names that are substrings of it.
  constexpr auto kNames = std::to_array<std::pair<std::string_view, Collective>>({
      {"AllReduce", Collective::kAllReduce},
      {"AllGather", Collective::kAllGather},
      {"ReduceScatter", Collective::kReduceScatter},
      {"Broadcast", Collective::kBroadcast},
      {"Reduce", Collective::kReduce},
      {"AlltoAll", Collective::kAllToAll},
      {"Gather", Collective::kGather},
      {"Scatter", Collective::kScatter},
      {"SendRecv", Collective::kSendRecv},
      {"Send", Collective::kSend},
      {"Recv", Collective::kRecv},
  });
  for (const auto& [substring, collective] : kNames) {
    if (name.contains(substring)) return collective;
  }
  return Collective::kOther;
}

}  // namespace stepscope::inline types
