#include "common/model/finding_thresholds.h"

#include <gmock/gmock.h>

#include <format>
#include <fstream>
#include <string>

namespace stepscope::inline model {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

// Returns the text of `path` from `begin` up to the next `end`, or "" if `begin` is absent.
std::string ReadSection(const std::string& path, const std::string& begin, const std::string& end) {
  std::string text;
  std::getline(std::ifstream(STEPSCOPE_SOURCE_DIR "/" + path), text, '\0');
  const size_t offset = text.find(begin);
  return offset == std::string::npos ? "" : text.substr(offset, text.find(end, offset) - offset);
}

TEST(FindingThresholds, MatchTheDocumentation) {
  const auto percent = [](double fraction) { return std::format(" {:g}%", fraction * 100); };
  const std::pair<std::string, std::string> cases[] = {
      {"starved_by_input", percent(kStarvedByInputFraction)},
      {"pageable_copies", percent(kPageableCopiesFraction)},
      {"straggler", percent(kStragglerFraction)},
      {"exposed_communication", percent(kExposedCommunicationFraction)},
      {"launch_bound", percent(kIdleGpuFraction)},
      {"launch_bound", std::format(" {:g} us", kMaxLaunchGapSeconds * 1e6)},
      {"slower_op", percent(kSlowerOpGrowth)},
      {"slower_op", percent(kSlowerOpKernelTimeFraction)},
  };
  for (const auto& [finding_id, threshold] : cases) {
    EXPECT_THAT(ReadSection("docs/commands.md", "| `" + finding_id + "` |", "\n"),
                HasSubstr(threshold))
        << finding_id;
  }
}

TEST(FindingThresholds, MatchTheAlertRules) {
  const std::pair<std::string, double> cases[] = {
      {"StepscopeStraggler", kStragglerFraction},
      {"StepscopePageableCopies", kPageableCopiesFraction},
      {"StepscopeInputStarved", kInputStarvedAlertFraction},
  };
  for (const auto& [alert, threshold] : cases) {
    EXPECT_THAT(
        ReadSection("deploy/helm/stepscope/files/alerts.yaml", "alert: " + alert, "\n        for:"),
        EndsWith(std::format("> {}", threshold)));
  }
}

}  // namespace
}  // namespace stepscope::inline model
