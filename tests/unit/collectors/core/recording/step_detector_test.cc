#include "collectors/core/recording/step_detector.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace stepscope::recording {
namespace {

// Runs a script with one character per action:
//   B: a backward pass.  X: a backward pass that fails.  F: a forward pass.  C: compiled code.
//   L: the start of a loader.  D: a data fetch.  N: ops without gradients.  W: a wait, then an op.
//   A lower-case letter: an update by that optimizer, which after `*` is being captured.
//   A digit: a run of a module, whose role is in kModuleRoles.
struct ScriptRun {
  explicit ScriptRun(std::string_view script) {
    for (const char action : script) RunAction(action);
  }

  void RunAction(char action) {
    using enum LoopEvent::Type;
    using enum ModuleRole;
    constexpr std::array kModuleRoles{kGradient, kStep,  kStep,  kUpdate,
                                      kUpdate,   kTrain, kTrain, kOptimizer};
    const bool is_module = action >= '0' && action <= '7';
    const auto emit = [&](LoopEvent::Type type) {
      const std::optional transition = detector.ProcessEvent(
          {type, static_cast<uint64_t>(action), is_module ? kModuleRoles.at(action - '0') : kNone,
           forward_progress, capturing});
      if (!transition) return;
      phases += "-DFBO"[ToIndex(transition->ended)];
      evaluation_count += transition->ends_evaluation ? 1 : 0;
    };
    capturing |= action == '*';
    if (action == 'F') ++forward_progress;
    if (action == 'B') emit(kBackwardBegin), emit(kBackwardEnd);
    if (action == 'X') emit(kBackwardBegin), emit(kBackwardFailure);
    if (action == 'C') emit(kCompiledCall);
    if (action == 'L') emit(kLoaderStart);
    if (action == 'D') emit(kFetchBegin), emit(kFetchEnd);
    if (action == 'N' && detector.op_query() == OpQuery::kInference) emit(kInferenceOp);
    if (action == 'W' && detector.op_query() == OpQuery::kForwardStart) emit(kHostWaitEnd);
    if (action >= 'a') emit(kUpdateBegin), emit(kUpdateEnd);
    if (is_module) emit(kModuleEnd);
  }

  StepDetector detector;
  std::string phases;  // the initial of the phase that each marker ends, or `-`
  int evaluation_count = 0;
  uint64_t forward_progress = 0;
  bool capturing = false;
};

std::string RepeatScript(std::string_view script, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += script;
  return repeated;
}

void ExpectStepCount(const std::string& script, uint64_t expected) {
  const ScriptRun run(script);
  EXPECT_EQ(run.detector.step_count(), expected) << script;
  EXPECT_TRUE(run.detector.state().active()) << script;
}

StateReason GetReason(const std::string& script) {
  return ScriptRun(script).detector.state().reason;
}

TEST(StepDetector, CountsParameterUpdates) {
  for (const char* three_steps :
       {"Ba Ba Ba", "DBDBa DBDBa DBDBa", "Bab Bab Bab", "BaBb BaBb BaBb", "Baaa Baaa Baaa",
        "aaa Ba Ba Ba", "DBa DBb DBa", "Ba Bb Bb", "a a a", "Bab Bb Bab", "B Ca Ca Ca",
        "B Da Da Da", "Ba X Ba Ba", "1 1 1", "2 1 1 1", "1 1 5 5 1 5"}) {
    ExpectStepCount(three_steps, 3);
  }
}

TEST(StepDetector, DoesNotCountRepeatedUpdatesOfSecondaryOptimizers) {
  for (const char* two_iterations : {"Bc BcBa", "Bc BcBaBtBaBt", "BcBaBtBaBt Bc", "Bc BcBaBa",
                                     "BcBaBa Bc", "BcBaBaBa BcBaBaBa"}) {
    ExpectStepCount(RepeatScript(two_iterations, 50), 100);
  }
}

TEST(StepDetector, FollowsChangeOfOptimizers) {
  ExpectStepCount(RepeatScript("BaBb", 20) + RepeatScript("BcBd", 20), 40);
  ExpectStepCount(RepeatScript(RepeatScript("Ba", 20) + RepeatScript("Bb", 20), 3), 120);
}

TEST(StepDetector, SelectsModuleThatUpdatesParameters) {
  for (const char* iteration : {"55557", "07", "0003", "13", "56", "53", "1115", "0"}) {
    ExpectStepCount(RepeatScript(iteration, 10), 10);
  }
  ExpectStepCount("7" + RepeatScript("5", 10), 10);
  ExpectStepCount(RepeatScript(RepeatScript("5", 1000) + "3", 3), 3000);
}

TEST(StepDetector, ReportsWhyStepsAreUnavailable) {
  EXPECT_EQ(GetReason("DB DB"), StateReason::kNoSource);
  EXPECT_EQ(GetReason("Ba Ba *Ba"), StateReason::kCapturedStep);
  EXPECT_EQ(GetReason("112 112 112"), StateReason::kAmbiguous);
  EXPECT_EQ(GetReason("55553 55553"), StateReason::kAmbiguous);
  EXPECT_EQ(GetReason("555 666"), StateReason::kAmbiguous);
}

TEST(StepDetector, IsAmbiguousWhileUpdatesHaveNoGradients) {
  const std::string step = "B" + RepeatScript("a", 100);
  EXPECT_EQ(GetReason(step), StateReason::kAmbiguous);
  ExpectStepCount(RepeatScript(step, 3), 3);
}

TEST(StepDetector, AssignsIntervalsToPhases) {
  const auto get_phases = [](const std::string& step, const std::string& last_step) {
    const std::string warm_up = RepeatScript(step, 3);
    return ScriptRun(warm_up + last_step).phases.substr(ScriptRun(warm_up).phases.size());
  };
  EXPECT_EQ(get_phases("DFBa", "DWFBa"), "-DFBO");
  EXPECT_EQ(get_phases("DFBa", "DLDFBa"), "-D-DDFBO");
  EXPECT_EQ(get_phases("FBa", "FBa"), "FBO");
  EXPECT_EQ(get_phases("FBa", "WFBa"), "-FBO");
  EXPECT_EQ(get_phases("FBa", "FX FBa"), "FBFBO");
  EXPECT_EQ(ScriptRun("FBa FX").detector.phase(), Phase::kNone);
}

TEST(StepDetector, DetectsEvaluationFromBatchesWithNoBackwardPass) {
  const auto count_evaluations = [](const std::string& step, const std::string& last_step) {
    return ScriptRun(RepeatScript(step, 3) + last_step).evaluation_count;
  };
  EXPECT_EQ(count_evaluations("DFBa", "LDN DFBa"), 1);
  EXPECT_EQ(count_evaluations("DFBa", "DNDNDN DFBa"), 2);
  EXPECT_EQ(count_evaluations("DFBa", "LDFDFDF DFBa"), 1);
  // Prefetching, a frozen teacher, and a pipeline schedule.
  for (const char* step : {"DDDD FBFBFBFBa", "DNFBa", "DDNFBa", "DFDFDF BBBa"}) {
    EXPECT_EQ(count_evaluations(step, std::string("DL") + step), 0) << step;
  }
}

}  // namespace
}  // namespace stepscope::recording
