#include "exporter/store/rank_state_file.h"

#include <utf8cpp/utf8/core.h>

#include "common/base/atomic_file.h"
#include "common/ipc/directory.h"
#include "common/ipc/frame.h"
#include "common/ipc/snapshot_codec.h"
#include "common/ipc/wire.h"

namespace stepscope::store {
namespace {

// Never change or reuse a number. The two series fields are Snapshot messages.
struct RankStateField {
  enum : uint32_t {
    kJob = 1,
    kLauncherRank = 2,
    kLabel = 3,
    kReplacedFile = 4,
    kFirstFile = 5,
    kStarted = 6,
    kRestartCount = 7,
    kFollowsEarlierRun = 8,
    kRunTotals = 9,
    kScrapeOffsets = 10,
  };
};

std::string EncodeRankState(const RankState& state) {
  std::string payload;
  protozero::pbf_writer out(payload);
  out.add_bytes(RankStateField::kJob, state.job);
  out.add_bytes(RankStateField::kLauncherRank, state.launcher_rank);
  out.add_bytes(RankStateField::kLabel, state.label);
  for (const std::string& file : state.replaced_files) {
    out.add_bytes(RankStateField::kReplacedFile, file);
  }
  if (const auto& history = state.history) {
    out.add_bytes(RankStateField::kFirstFile, history->first_file);
    out.add_int64(RankStateField::kStarted, history->started_unix_ns);
    out.add_uint32(RankStateField::kRestartCount, history->restart_count);
    out.add_bool(RankStateField::kFollowsEarlierRun, history->follows_earlier_run);
    out.add_bytes(RankStateField::kRunTotals, ipc::EncodeSnapshot({.series = history->run_totals}));
    out.add_bytes(RankStateField::kScrapeOffsets,
                  ipc::EncodeSnapshot({.series = history->scrape_offsets}));
  }
  return payload;
}

std::vector<Series> ReadSeriesList(protozero::pbf_reader& in) {
  std::optional<Snapshot> snapshot = ipc::DecodeSnapshot(in.get_bytes());
  if (!snapshot) throw protozero::exception();
  return std::move(snapshot->series);
}

std::optional<RankState> DecodeRankState(const std::string& payload) try {
  using ipc::wire::Bytes;
  using ipc::wire::Varint;
  RankState state;
  RankHistory history;
  for (protozero::pbf_reader in(payload); in.next();) {
    switch (in.tag_and_type()) {
      case Bytes(RankStateField::kJob):
        state.job = in.get_bytes();
        break;
      case Bytes(RankStateField::kLauncherRank):
        state.launcher_rank = in.get_bytes();
        break;
      case Bytes(RankStateField::kLabel):
        state.label = in.get_bytes();
        break;
      case Bytes(RankStateField::kReplacedFile):
        state.replaced_files.push_back(in.get_bytes());
        break;
      case Bytes(RankStateField::kFirstFile):
        history.first_file = in.get_bytes();
        break;
      case Varint(RankStateField::kStarted):
        history.started_unix_ns = in.get_int64();
        break;
      case Varint(RankStateField::kRestartCount):
        history.restart_count = in.get_uint32();
        break;
      case Varint(RankStateField::kFollowsEarlierRun):
        history.follows_earlier_run = in.get_uint32() != 0;
        break;
      case Bytes(RankStateField::kRunTotals):
        history.run_totals = ReadSeriesList(in);
        break;
      case Bytes(RankStateField::kScrapeOffsets):
        history.scrape_offsets = ReadSeriesList(in);
        break;
      default:
        in.skip();
    }
  }
  if (state.label.size() > kMaxLabelBytes ||
      !utf8::is_valid(state.label.begin(), state.label.end())) {
    return std::nullopt;
  }
  if (!history.first_file.empty()) {
    state.history = std::make_shared<const RankHistory>(std::move(history));
  }
  return state;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::string GetRankStatePath(const std::string& directory, const std::string& segment_file) {
  return directory + "/" + segment_file + kRankStateSuffix;
}

}  // namespace

std::error_code WriteRankState(const std::string& directory, const std::string& segment_file,
                               const RankState& state) {
  const auto file = WriteFileAtomically(
      GetRankStatePath(directory, segment_file), ipc::MakeTemporaryPath(directory),
      ipc::kSharedFileMode, [&](int fd) {
        return ipc::WriteFrame(fd, 0, 0, EncodeRankState(state)) ? std::error_code()
                                                                 : GetErrnoCode();
      });
  return file ? std::error_code() : file.error();
}

std::optional<RankState> ReadRankState(const std::string& directory,
                                       const std::string& segment_file) {
  UniqueFd fd;
  std::string payload;
  if (ipc::OpenUntrusted(GetRankStatePath(directory, segment_file), fd) != ipc::ReadStatus::kOk ||
      !ipc::ReadFrame(fd.get(), 0, payload)) {
    return std::nullopt;
  }
  return DecodeRankState(payload);
}

}  // namespace stepscope::store
