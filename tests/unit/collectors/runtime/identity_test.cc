#include "collectors/runtime/identity.h"

#include <gmock/gmock.h>

#include <map>

namespace stepscope::runtime {
namespace {

using namespace std::string_literals;

// Returns "JOB RANK/WORLD_SIZE LOCAL_RANK"
std::string FormatIdentity(std::map<std::string, std::string> env_vars,
                           platform::ProcessGroup group = {}) {
  const Identity identity =
      FindIdentity([&](const char* name) { return env_vars[name]; }, "main", group);
  return identity.job + " " + identity.rank + "/" + identity.world_size + " " +
         std::to_string(identity.local_rank);
}

TEST(Identity, IsReadFromEachLauncher) {
  EXPECT_EQ(FormatIdentity({}), "main / 0");
  EXPECT_EQ(FormatIdentity({{"RANK", "9"},
                            {"WORLD_SIZE", "16"},
                            {"LOCAL_RANK", "1"},
                            {"TORCHELASTIC_RUN_ID", "llama"}}),
            "llama 9/16 1");
  EXPECT_EQ(FormatIdentity({{"RANK", "2"}, {"MASTER_ADDR", "bert-master-0"}}), "bert 2/ 0");
  EXPECT_EQ(
      FormatIdentity({{"JOB_COMPLETION_INDEX", "3"}, {"PET_MASTER_ADDR", "gpt-node-0-0.gpt"}}),
      "gpt 3/ 0");
  EXPECT_EQ(FormatIdentity({{"JOB_COMPLETION_INDEX", "3"}, {"HOSTNAME", "sweep-3"}}), "sweep 3/ 0");
  EXPECT_EQ(
      FormatIdentity({{"JAX_PROCESS_ID", "1"}, {"JAX_COORDINATOR_ADDRESS", "t5-w-0-0.t5:6666"}}),
      "t5 1/ 0");
  EXPECT_EQ(FormatIdentity({{"SLURM_PROCID", "5"},
                            {"SLURM_NTASKS", "8"},
                            {"SLURM_LOCALID", "1"},
                            {"SLURM_JOB_NAME", "vit"}}),
            "vit 5/8 1");
  EXPECT_EQ(FormatIdentity({{"OMPI_COMM_WORLD_RANK", "4"},
                            {"OMPI_COMM_WORLD_SIZE", "6"},
                            {"OMPI_COMM_WORLD_LOCAL_RANK", "2"}}),
            "main 4/6 2");
  EXPECT_EQ(FormatIdentity({{"RANK", "1"}, {"RAY_CLUSTER_NAME", "ppo"}}), "ppo 1/ 0");
}

TEST(Identity, IsStableAcrossRestartsAndUsesInnermostRank) {
  EXPECT_EQ(FormatIdentity({{"TORCHELASTIC_RUN_ID", "none"}}), "main / 0");
  EXPECT_EQ(FormatIdentity({{"TORCHELASTIC_RUN_ID", "6f1c2b1e-0d4a-4c3b-9a57-1b2c3d4e5f60"}}),
            "main / 0");
  EXPECT_EQ(FormatIdentity({{"RANK", "11"},
                            {"SLURM_PROCID", "1"},
                            {"TORCHELASTIC_RUN_ID", "81234"},
                            {"SLURM_JOB_NAME", "vit"}}),
            "vit 11/ 0");
  EXPECT_EQ(
      FormatIdentity({{"STEPSCOPE_JOB", "custom"}, {"SLURM_JOB_NAME", "vit"}, {"RANK", "-1"}}),
      "custom / 0");
}

TEST(Identity, IgnoresWhitespaceAroundNumbers) {
  EXPECT_EQ(FormatIdentity({{"RANK", " 4"}, {"WORLD_SIZE", "8\n"}, {"LOCAL_RANK", " "}}),
            "main 4/8 0");
  EXPECT_EQ(FormatIdentity({{"RANK", "4 4"}}), "main / 0");
}

TEST(Identity, PrefersInnerLauncherToInheritedSlurmRank) {
  EXPECT_EQ(FormatIdentity({{"SLURM_PROCID", "0"},
                            {"SLURM_NTASKS", "1"},
                            {"PMI_RANK", "3"},
                            {"PMI_SIZE", "4"},
                            {"MPI_LOCALRANKID", "1"}}),
            "main 3/4 1");
  EXPECT_EQ(
      FormatIdentity(
          {{"SLURM_PROCID", "3"}, {"SLURM_LOCALID", "1"}, {"PMI_RANK", "3"}, {"PMI_SIZE", "4"}}),
      "main 3/4 1");
  EXPECT_EQ(
      FormatIdentity(
          {{"SLURM_PROCID", "0"}, {"NODE_RANK", "0"}, {"LOCAL_RANK", "1"}, {"WORLD_SIZE", "2"}}),
      "main 1/2 1");
}

TEST(Identity, PrefersProcessGroupUnlessLauncherHasMoreRanks) {
  EXPECT_EQ(FormatIdentity({}, {1, 2}), "main 1/2 0");
  EXPECT_EQ(FormatIdentity({{"NODE_RANK", "1"}, {"LOCAL_RANK", "1"}}, {3, 4}), "main 3/4 1");
  EXPECT_EQ(FormatIdentity({{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "2"}}, {9, 16}), "main 9/16 0");
  EXPECT_EQ(FormatIdentity({{"RANK", "9"}, {"WORLD_SIZE", "16"}}, {1, 8}), "main 9/16 0");
}

TEST(Identity, NamesLeaderWorkerSetGroupAfterItsLeader) {
  EXPECT_EQ(FormatIdentity({{"HOSTNAME", "gpt-0-2"},
                            {"LWS_LEADER_ADDRESS", "gpt-0.gpt.default"},
                            {"LWS_WORKER_INDEX", "2"},
                            {"LWS_GROUP_SIZE", "4"}}),
            "gpt-0 2/4 0");
}

TEST(Identity, ParsesProgramNameFromCommandLine) {
  EXPECT_EQ(ParseProgramName("/usr/bin/python3\0-u\0-W\0ignore\0src/train.py\0--lr\0"s), "train");
  EXPECT_EQ(ParseProgramName("python\0-m\0my.trainer\0"s), "my.trainer");
  EXPECT_EQ(ParseProgramName("python\0-c\0secret = 1\0"s), "python");
  EXPECT_EQ(ParseProgramName("./solver\0input\0"s), "solver");
}

}  // namespace
}  // namespace stepscope::runtime
