#include "exporter/analysis/report_json.h"

#include <format>
#include <nlohmann/json.hpp>

#include "config/yaml_file.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace stepscope::analysis {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DurationStats, name, calls, total_seconds, mean_seconds,
                                   p50_seconds, p99_seconds, host_seconds, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuFractions, compute, exposed_communication, exposed_memcpy,
                                   idle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankReport, rank, state, phase, gpu_model, steps, step,
                                   seconds_since_step, data_wait_share, observed_seconds,
                                   unobserved_seconds, kernels, pageable_copy_seconds, gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, id, summary, evidence, next_step, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpDelta, name, before_seconds, after_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, per, step_before_seconds, ops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobReport, training_job, ranks, step, gpu, op_steps, phases,
                                   categories, ops, kernels, host_ops, ranges, copies, collectives,
                                   comparison, findings)

namespace {

// Incremented only for a change that an older program would misread.
constexpr int kReportVersion = 1;
constexpr size_t kMaxReportBytes = size_t{16} << 20;

// The keys `notices` and `restarts` are optional.
nlohmann::json SerializeJob(const JobReport& job) {
  nlohmann::json json = job;
  if (!job.notices.empty()) json["notices"] = job.notices;
  for (size_t i = 0; i < job.ranks.size(); ++i) {
    if (job.ranks[i].restarts != 0) json["ranks"][i]["restarts"] = job.ranks[i].restarts;
  }
  return json;
}

JobReport ParseJob(const nlohmann::json& json) {
  auto job = json.get<JobReport>();
  job.notices = json.value("notices", job.notices);
  for (size_t i = 0; i < job.ranks.size(); ++i) {
    job.ranks[i].restarts = json.at("ranks").at(i).value("restarts", 0U);
  }
  return job;
}

}  // namespace

std::string SerializeReport(const std::vector<JobReport>& jobs) {
  nlohmann::json report{{"report_version", kReportVersion}, {"jobs", nlohmann::json::array()}};
  for (const JobReport& job : jobs) report["jobs"].push_back(SerializeJob(job));
  return report.dump(2, ' ', /*ensure_ascii=*/true) + "\n";
}

std::vector<JobReport> LoadReport(const std::string& path) try {
  const nlohmann::json report = nlohmann::json::parse(config::ReadSmallFile(path, kMaxReportBytes));
  if (report.at("report_version").get<double>() != kReportVersion) {
    throw std::runtime_error(
        std::format("{}: this report was saved by another version of stepscope: report_version is "
                    "{}, expected {}",
                    path, report.at("report_version").dump(), kReportVersion));
  }
  std::vector<JobReport> jobs;
  for (const nlohmann::json& job : report.at("jobs").get_ref<const nlohmann::json::array_t&>()) {
    jobs.push_back(ParseJob(job));
  }
  return jobs;
} catch (const nlohmann::json::exception& error) {
  throw std::runtime_error(path +
                           ": not a report from `stepscope report --format json`: " + error.what());
}

}  // namespace stepscope::analysis
