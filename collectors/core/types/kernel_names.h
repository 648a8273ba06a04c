// Classifies kernels and ops by name.
#pragma once

#include <string>
#include <string_view>

#include "common/model/label_values.h"

namespace stepscope::inline types {

struct KernelDescription {
  std::string short_name;  // demangled, with no namespace, template arguments or parameters
  Category category = Category::kOther;
  Collective collective = Collective::kOther;
};

KernelDescription DescribeKernel(std::string_view symbol);

// Returns the category of every kernel that `op` launches, or kOther if each kernel's own category
// applies. For example, a convolution may run as a plain matrix multiplication.
Category CategorizeOp(std::string_view op);

// `name` is that of an NCCL function or kernel.
Collective ParseCollective(std::string_view name);

}  // namespace stepscope::inline types
