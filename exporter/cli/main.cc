// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <malloc.h>
#include <openssl/crypto.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

#include "common/base/ascii.h"
#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "config/values.h"
#include "exporter/cli/commands.h"
#include "exporter/server/http_router.h"

namespace stepscope::cli {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kUsageErrorStatus = 2;

using Text = const std::string&;

// `env_var` may be empty. A ConfigError from `store_value` becomes a usage error.
void AddFlag(CLI::App& command, Text flag, Text type_name, Text env_var, Text help,
             const std::function<void(Text)>& store_value) {
  const auto parse_value = [=](Text text) {
    try {
      store_value(text);
    } catch (const config::ConfigError& error) {
      throw CLI::ValidationError(env_var.empty() ? flag : flag + " (or " + env_var + ")",
                                 error.what());
    }
  };
  command.add_option_function<std::string>(flag, parse_value, help)
      ->type_name(type_name)
      ->envname(env_var)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void AddServeFlags(CLI::App& command, server::ServeOptions& options) {
  const auto add = std::bind_front(AddFlag, std::ref(command));
  add("--config.file", "FILE", "STEPSCOPE_CONFIG_FILE", "Settings in YAML, reloaded on change",
      [&](Text text) { options.config_file = text; });
  add("--dir", "DIR", ipc::kDirectoryEnvVar, "The directory shared with the training processes",
      [&](Text text) { options.directory = text; });
  add("--job", "NAME", "STEPSCOPE_JOB", "The training_job label",
      [&](Text text) { options.overrides.training_job = config::ParseLabelValue(text); });
  add("--overhead-budget", "FRACTION", "STEPSCOPE_OVERHEAD_BUDGET",
      "The fraction of the job's time that tracing may cost (default 0.1%)",
      [&](Text text) { options.overrides.overhead_budget = config::ParseFraction(text); });
  add("--final-scrape-wait", "TIME", "STEPSCOPE_FINAL_SCRAPE_WAIT",
      "How long to wait for one last scrape (default 70s)",
      [&](Text text) { options.overrides.final_scrape_wait = config::ParseDuration(text); });
  add("--web.listen-address", "HOST:PORT", "STEPSCOPE_WEB_LISTEN_ADDRESS",
      "Where to serve (default 127.0.0.1:10140); port 0 takes any free one",
      [&](Text text) { options.address = http::ParseListenAddress(TrimWhitespace(text)); });
  add("--web.telemetry-path", "PATH", "STEPSCOPE_WEB_TELEMETRY_PATH",
      "The path of the metrics (default /metrics)", [&](Text text) {
        options.telemetry_path = server::ParseTelemetryPath(TrimWhitespace(text));
      });
  add("--web.config.file", "FILE", "STEPSCOPE_WEB_CONFIG_FILE", "TLS and basic authentication",
      [&](Text text) { options.web_config_file = text; });
  add("--log.level", "LEVEL", "STEPSCOPE_LOG_LEVEL", "debug, info (default), warn or error",
      [](Text text) { SetLogLevel(config::ParseLogLevel(text)); });
}

void AddLocatorFlags(CLI::App& command, analysis::JobLocator& locator) {
  const auto add = std::bind_front(AddFlag, std::ref(command));
  add("--dir", "DIR", ipc::kDirectoryEnvVar,
      "The directory to read (default: those of your own jobs)",
      [&](Text text) { locator.directory = text; });
  add("--url", "URL", "", "An exporter to read instead, as HOST or http://HOST:PORT/PATH",
      [&](Text text) {
        locator.url = http::ParseUrl(text, server::kDefaultPort, server::kDefaultTelemetryPath);
      });
  add("--job", "NAME", "", "Only the job with this training_job label",
      [&](Text text) { locator.job = text; });
}

void AddReportFlags(CLI::App& command, ReportOptions& options) {
  command.add_option("FILE", options.saved_file, "A saved report, in place of a live job");
  command.add_option("--baseline", options.baseline_file, "A saved report to compare with")
      ->type_name("FILE");
  command.add_option("--format", options.format, "Default: text")
      ->check(CLI::IsMember({"text", "json"}));
  AddFlag(
      command, "--rows", "N", "", "The maximum row count of each text table (default 15)",
      [&](Text text) { options.max_rows = config::ParseCount(text, 1, kMaxSeriesPerSnapshot); });
}

void AddTraceFlags(CLI::App& command, TraceOptions& options) {
  const auto add = std::bind_front(AddFlag, std::ref(command));
  add("--steps", "N", "", "How many steps to capture (default 5)",
      [&](Text text) { options.steps = config::ParseCount(text, 1, 100'000); });
  add("--duration", "TIME", "", "Capture this long instead, as for a job with no steps",
      [&](Text text) { options.duration = config::ParseDuration(text); });
  add("--timeout", "TIME", "", "How long to wait for the steps (default 5m)",
      [&](Text text) { options.timeout = config::ParseDuration(text); });
  add("-o,--output", "FILE", "", "Where to write it (default trace.json); - is stdout",
      [&](Text text) { options.file = text; });
  command.get_option("--steps")->excludes("--duration");
}

int ExecuteCommandLine(std::vector<std::string> arguments) {
  CLI::App app("A Prometheus exporter for GPU training jobs", "stepscope");
  app.set_version_flag("--version", "stepscope " STEPSCOPE_VERSION);
  app.require_subcommand(0, 1);

  server::ServeOptions options;
  analysis::JobLocator locator;
  ReportOptions report_options;
  TraceOptions trace_options;
  std::optional<pid_t> pid;
  std::string path;
  std::string report_file;
  CLI::App* run = app.add_subcommand("run", "Run a job and serve its metrics");
  run->footer("The job follows the flags: stepscope run [OPTIONS] -- COMMAND [ARGUMENT...]");
  AddServeFlags(*run, options);
  AddFlag(*run, "--report.file", "FILE", "", "Save the report as JSON when the job ends",
          [&](Text text) { report_file = text; });
  CLI::App* serve = app.add_subcommand("serve", "Serve the metrics of the jobs in a directory");
  AddServeFlags(*serve, options);
  CLI::App* top = app.add_subcommand("top", "Monitor a job in the terminal; q quits");
  CLI::App* report = app.add_subcommand("report", "Report a job's time breakdown and findings");
  CLI::App* doctor = app.add_subcommand("doctor", "Diagnose why a job exports no metrics");
  CLI::App* trace = app.add_subcommand("trace", "Capture a live job's next steps for Perfetto");
  for (CLI::App* command : {top, report, doctor, trace}) AddLocatorFlags(*command, locator);
  trace->remove_option(trace->get_option("--url"));  // HTTP is read-only
  AddTraceFlags(*trace, trace_options);
  AddReportFlags(*report, report_options);
  AddFlag(*doctor, "--pid", "PID", "", "A training process whose environment variables to check",
          [&](Text text) { pid = config::ParseCount(text, 1, INT32_MAX); });
  CLI::App* check = app.add_subcommand("check-config", "Check a configuration file");
  check->add_option("FILE", path, "The file to check")->required();
  CLI::App* install = app.add_subcommand("install-library", "Copy libstepscope.so to a directory");
  install->add_option("DIR", path, "Where to put it")->required();

  // The job's arguments bypass the parser, which would split or unquote some of them.
  std::vector<std::string> job;
  const auto separator = std::ranges::find(arguments, "--");
  if (separator != arguments.end() && arguments.front() == "run") {
    job.assign(separator + 1, arguments.end());
    arguments.erase(separator, arguments.end());
  }
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    if (*run && job.empty()) throw CLI::RequiredError("A command after --");
  } catch (const CLI::ParseError& error) {
    const int status = app.exit(error);
    if (status != 0 && *run && job.empty()) std::cerr << run->get_footer() << "\n";
    return status == 0 ? 0 : kUsageErrorStatus;
  }

  if (*run) return ExecuteRun(options, report_file, job);
  if (*serve) return ExecuteServe(options);
  if (*top) return ExecuteTop(locator);
  if (*report) return ExecuteReport(locator, report_options);
  if (*trace) return ExecuteTrace(locator, trace_options);
  if (*doctor) return ExecuteDoctor(locator, pid);
  if (*check) return ExecuteCheckConfig(path);
  if (*install) return ExecuteInstallLibrary(path);
  std::cerr << app.help();
  return kUsageErrorStatus;
}

}  // namespace
}  // namespace stepscope::cli

int main(int argc, char** argv) try {
  // Otherwise each of the server's threads would keep the memory of the last scrape it served.
  mallopt(M_ARENA_MAX, 1);
  // The statically linked OpenSSL would otherwise load its configuration from the build machine's
  // path.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return stepscope::cli::ExecuteCommandLine({argv + 1, argv + argc});
} catch (const std::exception& error) {
  stepscope::LogMessage(stepscope::LogLevel::kError, error.what());
  return stepscope::cli::kFailureStatus;
}
