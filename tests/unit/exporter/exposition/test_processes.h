#pragma once

#include <string>
#include <vector>

#include "exporter/exposition/formats.h"

namespace stepscope::exposition {

inline std::string RenderScrape(const std::vector<Process>& processes,
                                const config::Settings& settings = {}) {
  return SerializeText(BuildFamilies({processes}, settings, true));
}

// Returns a running process on a node that has two ranks.
inline Process MakeProcess(uint32_t rank, const Series& series) {
  const std::string label = std::to_string(rank);
  return {"file", true, {"job", label, rank % 2, 0, 0, {series}}, label};
}

}  // namespace stepscope::exposition
