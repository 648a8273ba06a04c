#pragma once

#include <functional>
#include <string>
#include <utility>

#include "collectors/core/attribution/profile_builder.h"

namespace stepscope::metrics {

// Converts SeriesKeys to labeled series. Background thread only.
class SeriesLabeler {
 public:
  SeriesLabeler(const NameTable& names, const attribution::ProfileBuilder& profile_builder,
                std::function<std::string(uint8_t device)> get_uuid)
      : names_(names), profile_builder_(profile_builder), get_uuid_(std::move(get_uuid)) {}

  Series BuildSeries(const SeriesKey& key, const Distribution& distribution) const;

 private:
  Series MakeLabeledSeries(const SeriesKey& key) const;
  Series MakeKernelSeries(const SeriesKey& key) const;

  const NameTable& names_;
  const attribution::ProfileBuilder& profile_builder_;
  std::function<std::string(uint8_t)> get_uuid_;
};

}  // namespace stepscope::metrics
