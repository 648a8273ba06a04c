#include "collectors/runtime/identity.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "common/base/ascii.h"

namespace stepscope::runtime {
namespace {

struct LauncherEnvVars {
  const char* rank;
  const char* world_size;
  const char* local_rank;
};

// Innermost launcher first: torchrun under Slurm has both sets, and Slurm's count only the nodes.
constexpr auto kLaunchers = std::to_array<LauncherEnvVars>({
    {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
    {"JAX_PROCESS_ID", "JAX_NUM_PROCESSES", "LOCAL_RANK"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},  // MPICH and Intel MPI
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
    {"JOB_COMPLETION_INDEX", "WORLD_SIZE", "LOCAL_RANK"},
    {"LWS_WORKER_INDEX", "LWS_GROUP_SIZE", "LOCAL_RANK"},
});

// Returns `text` without surrounding whitespace and leading zeros, or the empty string unless it
// has 1 to 9 digits.
std::string NormalizeInteger(std::string text) {
  constexpr const char* kWhitespace = " \t\r\n";
  text.erase(text.find_last_not_of(kWhitespace) + 1).erase(0, text.find_first_not_of(kWhitespace));
  const bool valid = !text.empty() && text.size() < 10 && std::ranges::all_of(text, IsDigit);
  return valid ? std::to_string(std::stoul(text)) : "";
}

// torchrun generates a UUID at each start unless it is given an ID.
bool IsStableRunId(const std::string& id) {
  const bool is_uuid = id.size() == 36 && std::ranges::count(id, '-') == 4;
  return !id.empty() && id != "none" && !is_uuid;
}

// Extracts the job's name from the `address` of its first pod. Empty if the format is unknown.
std::string ParseJobFromAddress(const std::string& address) {
  const std::string host = address.substr(0, address.find('.'));
  if (host.ends_with("-0-0") && host.size() < address.size()) {
    // JobSet, and Kubeflow Trainer with it: JOB-GROUP-0-0.JOB
    const size_t start = host.size() + 1;
    return address.substr(start, address.find('.', start) - start);
  }
  for (const std::string_view suffix : {"-master-0", "-worker-0"}) {  // Kubeflow's PyTorchJob
    if (host.ends_with(suffix)) return host.substr(0, host.size() - suffix.size());
  }
  return "";
}

std::string FindJobName(const EnvGetter& get_env, const std::string& program_name) {
  const std::string run_id = get_env("TORCHELASTIC_RUN_ID");
  const std::string slurm_job_name = get_env("SLURM_JOB_NAME");
  const std::string host = get_env("HOSTNAME");
  // The pods of an indexed Kubernetes Job are named JOB-INDEX.
  const std::string index_suffix = "-" + get_env("JOB_COMPLETION_INDEX");
  const bool is_indexed_job = index_suffix.size() > 1 && host.ends_with(index_suffix);
  // Slurm users pass the job's number as the run's ID, and it changes when they resubmit.
  const bool is_slurm_job_id = !slurm_job_name.empty() && !NormalizeInteger(run_id).empty();
  const std::string jax_address = get_env("JAX_COORDINATOR_ADDRESS");
  // Each group of a LeaderWorkerSet has its own ranks, and is named after its leader pod.
  const std::string leader_address = get_env("LWS_LEADER_ADDRESS");
  // A named array, because GCC 16.2 miscompiles conditional temporaries in a range-for initializer.
  const auto candidates = std::to_array<std::string>({
      get_env("STEPSCOPE_JOB"),
      IsStableRunId(run_id) && !is_slurm_job_id ? run_id : "",
      slurm_job_name,
      leader_address.substr(0, leader_address.find('.')),
      ParseJobFromAddress(get_env("PET_MASTER_ADDR")),
      ParseJobFromAddress(get_env("MASTER_ADDR")),
      ParseJobFromAddress(jax_address.substr(0, jax_address.find(':'))),
      get_env("RAY_CLUSTER_NAME"),
      is_indexed_job ? host.substr(0, host.size() - index_suffix.size()) : "",
  });
  for (const std::string& job : candidates) {
    if (!job.empty()) return job;
  }
  return program_name;
}

struct LauncherRanks {
  std::string rank;
  std::string world_size;
  std::string local_rank;
};

LauncherRanks FindLauncherRanks(const EnvGetter& get_env) {
  const auto get_integer = [&](const char* name) { return NormalizeInteger(get_env(name)); };
  const std::string local_rank = get_integer("LOCAL_RANK");
  // Lightning's own launcher sets no RANK, and its processes inherit any outer launcher's rank. The
  // other nodes' ranks depend on the number of processes per node, which it does not export.
  if (get_integer("RANK").empty() && get_integer("NODE_RANK") == "0" && !local_rank.empty()) {
    return {local_rank, get_integer("WORLD_SIZE"), local_rank};
  }
  for (const LauncherEnvVars& launcher : kLaunchers) {
    LauncherRanks ranks{get_integer(launcher.rank), get_integer(launcher.world_size),
                        get_integer(launcher.local_rank)};
    if (ranks.rank.empty()) continue;
    // srun sets PMI_RANK too, with no local rank to go with it.
    if (ranks.local_rank.empty() && ranks.rank == get_integer("SLURM_PROCID")) {
      ranks.local_rank = get_integer("SLURM_LOCALID");
    }
    return ranks;
  }
  return {.local_rank = local_rank};
}

}  // namespace

Identity FindIdentity(const EnvGetter& get_env, const std::string& program_name,
                      platform::ProcessGroup group) {
  LauncherRanks ranks = FindLauncherRanks(get_env);
  // A launcher with more ranks than the group runs several groups, whose own ranks would collide.
  if (group.size != 0 && (ranks.world_size.empty() || std::stoul(ranks.world_size) <= group.size)) {
    ranks.rank = std::to_string(group.rank);
    ranks.world_size = std::to_string(group.size);
    const std::string local_rank = NormalizeInteger(get_env("LOCAL_RANK"));
    if (!local_rank.empty()) ranks.local_rank = local_rank;
  }
  return {FindJobName(get_env, program_name), ranks.rank, ranks.world_size,
          ranks.local_rank.empty() ? 0 : static_cast<uint32_t>(std::stoul(ranks.local_rank))};
}

bool IsMultiprocessingChild(const std::string& command_line) {
  using namespace std::string_view_literals;
  return command_line.contains("\0-c\0from multiprocessing."sv);
}

std::string ParseProgramName(const std::string& command_line) {
  std::istringstream arguments(command_line);
  std::string argument;
  std::getline(arguments, argument, '\0');
  std::string program_name = std::filesystem::path(argument).filename();
  if (!program_name.starts_with("python")) return program_name;
  while (std::getline(arguments, argument, '\0') && argument != "-c" && argument != "-") {
    const bool takes_value = argument == "-m" || argument == "-W" || argument == "-X";
    if (!argument.starts_with('-')) return std::filesystem::path(argument).stem();
    if (std::string value;
        takes_value && std::getline(arguments, value, '\0') && argument == "-m") {
      return value;
    }
  }
  return "python";
}

}  // namespace stepscope::runtime
