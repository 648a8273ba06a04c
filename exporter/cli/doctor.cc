#include <algorithm>
#include <array>
#include <iostream>

#include "common/ipc/directory.h"
#include "exporter/analysis/job_diagnostics.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/setup_diagnostics.h"
#include "exporter/terminal/screen.h"

namespace stepscope::cli {

int ExecuteDoctor(analysis::JobLocator locator, std::optional<pid_t> pid) {
  if (pid && locator.directory.empty()) {
    locator.directory = ReadProcessEnv(pid, ipc::kDirectoryEnvVar);
  }
  analysis::Diagnostics job_diagnostics;
  analysis::JobList job_list;
  try {
    job_list = analysis::ReadJobs(locator);
    analysis::CheckJobs(job_list, job_diagnostics);
  } catch (const std::runtime_error& error) {
    job_diagnostics.push_back({analysis::Diagnostic::Severity::kProblem, error.what()});
  }

  analysis::Diagnostics diagnostics;
  if (!locator.url) {
    // A job that publishes has a working setup, regardless of this shell's environment.
    if (pid || job_list.jobs.empty()) {
      CheckInjection(pid, diagnostics);
      CheckDriver(diagnostics);
    }
    CheckDirectory(locator.directory.empty() ? ipc::GetDefaultDirectory() : locator.directory,
                   diagnostics);
  }
  diagnostics.insert(diagnostics.end(), job_diagnostics.begin(), job_diagnostics.end());

  constexpr std::array kPrefixes = {"ok       ", "note     ", "PROBLEM  "};
  terminal::TextLayout layout = terminal::MakeStdoutLayout();
  for (const analysis::Diagnostic& diagnostic : diagnostics) {
    layout.AddParagraph(diagnostic.text, kPrefixes.at(static_cast<size_t>(diagnostic.severity)));
  }
  std::cout << layout.RenderText();
  return std::ranges::count(diagnostics, analysis::Diagnostic::Severity::kProblem,
                            &analysis::Diagnostic::severity) > 0
             ? 1
             : 0;
}

}  // namespace stepscope::cli
