// The common PyTorch ops that launch nothing themselves: they create a view, allocate, or only call
// other ops. They are the majority of calls. Timing events around them would slow the host until
// the GPU waits for it, and the other ops' durations would include that wait.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace stepscope::torch {

// Matches autograd nodes such as MmBackward0. The node of a custom function, which may launch
// kernels, has no numeric suffix.
inline bool IsBuiltInNode(std::string_view op) {
  const std::string_view stem = op.substr(0, op.find_last_not_of("0123456789") + 1);
  return (stem != op && stem.ends_with("Backward")) || op == "torch::autograd::AccumulateGrad";
}

inline bool IsHostOnlyOp(std::string_view op) {
  constexpr std::string_view kPrefix = "aten::";
  // clang-format off
  static constexpr auto kOps = std::to_array<std::string_view>({
      "_reshape_alias", "_to_copy", "_unsafe_view", "alias", "as_strided", "chunk", "clone",
      "contiguous", "detach", "dropout", "empty", "empty_like", "empty_strided", "expand",
      "expand_as", "flatten", "layer_norm", "linear", "matmul", "narrow", "new_empty",
      "new_empty_strided", "permute", "reshape", "resize_", "resolve_conj", "resolve_neg",
      "result_type", "scaled_dot_product_attention", "select", "select_backward", "set_", "slice",
      "split", "split_with_sizes", "squeeze", "t", "to", "transpose", "unbind", "unflatten",
      "unsqueeze", "view", "view_as"});
  // clang-format on
  static_assert(std::ranges::is_sorted(kOps));
  if (op.starts_with(kPrefix)) return std::ranges::binary_search(kOps, op.substr(kPrefix.size()));
  return op == "detach" || IsBuiltInNode(op);
}

}  // namespace stepscope::torch
