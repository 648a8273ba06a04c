#pragma once

#include <string>
#include <string_view>

namespace stepscope::http {

std::string CompressGzip(std::string_view bytes);

}  // namespace stepscope::http
