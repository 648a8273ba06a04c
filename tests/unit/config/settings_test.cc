#include "config/settings.h"

#include <gmock/gmock.h>

#include "config/yaml_file.h"

namespace stepscope::config {
namespace {

using std::chrono_literals::operator""s;
using testing::HasSubstr;

Settings ParseYamlText(const std::string& yaml) { return ResolveSettings(yaml, "s.yaml"); }

std::string GetParseError(const std::string& yaml) try {
  ParseYamlText(yaml);
  return "no error";
} catch (const ConfigError& error) {
  return error.what();
}

TEST(Settings, ExampleFileMatchesTheDefaults) {
  EXPECT_EQ(ParseYamlText(ReadSmallFile(STEPSCOPE_SOURCE_DIR "/config/example.yaml")), Settings());
}

TEST(Settings, ParsesEveryKeyOfAVersion1File) {
  const Settings expected{
      .collector = {0.02, Collection::kGpu, Detail::kKernel, 7, false, true, false, "llama",
                    Markers{"a", "b", "c", "d"}, OpEvents::kOff},
      .per_op_ranks = {PerOpRanks::Rule::kListed, {"0", "8"}},
      .buckets = {{Metric::kStepDuration, {0.07, 1}}, {Metric::kMemcpySize, {4096, 1e6}}},
      .labels = {{"team", "007"}},
      .final_scrape_wait = 5s,
      .keep_ended = 3600s};
  EXPECT_EQ(
      ParseYamlText(ReadSmallFile(STEPSCOPE_SOURCE_DIR "/tests/data/config/v1/settings.yaml")),
      expected);
}

TEST(Settings, AcceptsEquivalentSyntaxAndEncodings) {
  const Settings expected{.collector = {.overhead_budget = 0.005}, .keep_ended = 5s};
  for (const char* yaml : {
           "overhead_budget: 0.5%\nkeep_ended: 5s\n",
           "overhead_budget: 0.005\nkeep_ended: 5000ms",
           "overhead_budget: '0.5 %'   \nkeep_ended: 5 # seconds\n\n",
           "\xef\xbb\xbfoverhead_budget: 0.5%\r\nkeep_ended: 5s\r\n",
           "# a comment\roverhead_budget: 0.5%\rkeep_ended: 5s\r",
           "---\noverhead_budget: 5e-3\nkeep_ended: 5s\n---\n",
           R"({"overhead_budget": 0.005, "keep_ended": "5s"})",
       }) {
    EXPECT_EQ(ParseYamlText(yaml), expected) << yaml;
  }
  // UTF-16, which PowerShell writes.
  EXPECT_EQ(ParseYamlText({"\xff\xfe{\0}\0\r\0\n\0", 10}), Settings());
  for (const char* yaml : {"", "\n", "# nothing yet\n", "\xef\xbb\xbf", "---\n", "{}"}) {
    EXPECT_EQ(ParseYamlText(yaml), Settings()) << yaml;
  }
}

TEST(Settings, ParsesCollectionFalseAsOff) {
  EXPECT_EQ(ParseYamlText("collection: false").collector.collection, Collection::kOff);
}

TEST(Settings, KeywordsIgnoreCaseAndWhitespace) {
  EXPECT_EQ(ParseYamlText("{collection: Off, detail: 'KERNEL ', op_events: False, "
                          "collectors: {nvtx: 'No '}}"),
            ParseYamlText("{collection: off, detail: kernel, op_events: never, "
                          "collectors: {nvtx: false}}"));
}

TEST(Settings, ErrorNamesFileLineKeyAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"\noverhead_budgit: 1%",
       R"(s.yaml:2: overhead_budgit: unknown key "overhead_budgit"; did you mean "overhead_budget")"},
      {"collectors:\n  cupti: maybe", "s.yaml:2: collectors.cupti: expected true or false"},
      {"detail: fine", "s.yaml:1: detail: unknown value \"fine\"; expected one of: category, op"},
      {"overhead_budget: 5", "s.yaml:1: overhead_budget: expected a fraction"},
      {"overhead_budget: 0.5", "s.yaml:1: overhead_budget: \"0.5\" is ambiguous; add a % sign"},
      {"overhead_budget: 0,5%", "s.yaml:1: overhead_budget: expected a fraction"},
      {"overhead_budget: nan", "s.yaml:1: overhead_budget: expected a fraction"},
      {"overhead_budget:", "s.yaml:1: overhead_budget: expected a fraction"},
      {"keep_ended: -1s", "s.yaml:1: keep_ended: expected a time"},
      {"max_op_series: 1.5", "s.yaml:1: max_op_series: expected an integer from 1 to 2000"},
      {"detail:op", "s.yaml:1: expected lines of the form `key: value`"},
      {"detail: op\ndetail: kernel", "s.yaml:2: detail: the key is already set at s.yaml:1"},
      {"detail: op\n---\ndetail: op", "s.yaml:3: a second document"},
      {"detail: [op", "not valid YAML"},
      {"collectors:\n\tcupti: true\n\ttorch: true", "line 2 has a tab"},
      {"detail:\u00a0op\ncollection: all", "line 1 has a no-break space"},
      {"```yaml\ndetail: op\n```", "s.yaml:1: remove the Markdown fences"},
      {",", "s.yaml:1: unexpected text"},
      {"buckets:\n  step_duration_seconds:\n  - 2\n  - 1",
       "s.yaml:4: buckets.step_duration_seconds: bounds must be increasing"},
      {"buckets: {steps_total: [1]}", "buckets.steps_total: unknown histogram"},
      {"labels: {pod: x}", "labels.pod: this label is reserved for Prometheus"},
      {"labels: {op: x}", "labels.op: this label is reserved for stepscope"},
      {"labels: {my-team: x}", "labels.my-team: a label's name has only"},
      {"training_job: caf\xe9", "s.yaml:1: training_job: the text is not UTF-8"},
  };
  for (const auto& [yaml, message] : cases) EXPECT_THAT(GetParseError(yaml), HasSubstr(message));
}

TEST(Settings, NestingAndAliasesAreBounded) {
  EXPECT_THAT(GetParseError(std::string(20, '[') + std::string(20, ']')), HasSubstr("16 deep"));
  EXPECT_THAT(GetParseError(std::string(100000, '[')), HasSubstr("16 deep"));
  EXPECT_THAT(GetParseError("labels: &self {a: *self}"), HasSubstr("16 deep"));
  EXPECT_THAT(GetParseError(R"(
a: &a [x, x, x, x, x, x, x, x, x, x]
b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
)"),
              HasSubstr("more than 10000 values"));
}

}  // namespace
}  // namespace stepscope::config
