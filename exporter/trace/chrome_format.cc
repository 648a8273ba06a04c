#include "exporter/trace/chrome_format.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <tuple>

#include "common/model/process.h"

namespace stepscope::trace {
namespace {

using Json = nlohmann::json;
using Kind = TraceSlice::Kind;

// Indexed by Kind. The names match torch.profiler's where it has the category, so that its tools
// can read this trace.
constexpr std::array kCategories{"step",   "phase",      "cpu_op",    "gpu_step",
                                 "kernel", "gpu_memcpy", "gpu_memset"};

int64_t GetEndTime(const TraceSlice* slice) { return slice->start_unix_ns + slice->duration_ns; }

std::string SerializeJson(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string GetTrackName(const TraceSlice& slice) {
  if (slice.kind <= Kind::kPhase) return "steps and phases on the host";
  if (slice.kind == Kind::kOp) return "thread " + std::to_string(slice.lane);
  if (slice.kind == Kind::kGpuStep) return "steps on the GPU";
  return "GPU " + std::to_string(slice.device) + " stream " + std::to_string(slice.lane);
}

Json MakeArguments(const TraceSlice& slice) {
  if (slice.kind < Kind::kKernel) return Json::object();
  Json arguments{{"device", slice.device}, {"stream", slice.lane}};
  if (slice.kind != Kind::kKernel) {
    arguments["bytes"] = slice.bytes;
    return arguments;
  }
  const auto& shape = slice.geometry;
  arguments.update({{"op", slice.op},
                    {"grid", {shape[0], shape[1], shape[2]}},
                    {"block", {shape[3], shape[4], shape[5]}},
                    {"registers", shape[6]},
                    {"static_shared_bytes", shape[7]},
                    {"dynamic_shared_bytes", shape[8]}});
  return arguments;
}

// A time, followed by two tie-breakers.
using SortKey = std::tuple<int64_t, int64_t, Kind>;

// Calls `visit(slice, index)` in ascending order of `get_key(slice)`, and skips slices with no key.
// `get_lower_bound(frame)` is at most the time of any key in that frame. A frame is loaded only
// when the merge reaches that time.
void MergeSlices(const ipc::SpoolReader& spool, auto get_lower_bound, auto get_key, auto visit) {
  std::vector<ipc::SpoolFrame> frames = spool.frames();
  std::ranges::stable_sort(frames, {}, get_lower_bound);
  std::multimap<SortKey, std::pair<TraceSlice, size_t>> loaded;
  const auto visit_before = [&](int64_t time) {
    while (!loaded.empty() && std::get<0>(loaded.begin()->first) < time) {
      const auto node = loaded.extract(loaded.begin());
      visit(node.mapped().first, node.mapped().second);
    }
  };
  for (const ipc::SpoolFrame& frame : frames) {
    visit_before(get_lower_bound(frame));
    size_t index = frame.first_slice_index;
    for (TraceSlice& slice : spool.ReadSlices(frame)) {
      const std::optional<SortKey> key = get_key(slice);
      if (key && index < spool.slice_count()) {
        loaded.emplace(*key, std::pair(std::move(slice), index));
      }
      ++index;
    }
  }
  visit_before(INT64_MAX);
}

class ChromeTraceWriter {
 public:
  ChromeTraceWriter(std::ostream& out, int64_t origin) : out_(out), origin_(origin) {}

  void AddRank(const ipc::SpoolReader& spool) {
    ++process_id_;
    tracks_.clear();
    EmitName("process_name", 0, "rank " + GetRankOrZero(spool.status().rank));
    std::vector<int> threads(spool.slice_count());
    MergeSlices(
        spool, [](const ipc::SpoolFrame& frame) { return frame.earliest_start_unix_ns; },
        [](const TraceSlice& slice) {
          return SortKey(slice.start_unix_ns, -slice.duration_ns, slice.kind);
        },
        [&](const TraceSlice& slice, size_t index) {
          threads[index] = AssignTrack(slice);
          EmitEvent("X", threads[index],
                    {{"name", slice.name},
                     {"cat", kCategories[static_cast<size_t>(slice.kind)]},
                     {"ts", ToMicroseconds(slice.start_unix_ns)},
                     {"dur", static_cast<double>(slice.duration_ns) / 1e3},
                     {"args", MakeArguments(slice)}});
        });
    AddFlows(spool, threads);
  }

 private:
  struct OpenOp {
    std::string name;
    int64_t end_unix_ns;
    int thread;
  };
  struct TrackRow {
    int thread;
    std::vector<int64_t> open_until;
  };

  // Viewers require the slices of a row to nest, so a track gets as many rows as necessary. GPU
  // work that only overlaps must not appear nested.
  int AssignTrack(const TraceSlice& slice) {
    const std::string name = GetTrackName(slice);
    std::vector<TrackRow>& rows = tracks_[name];
    auto row = std::ranges::find_if(rows, [&](TrackRow& candidate) {
      std::erase_if(candidate.open_until, [&](int64_t end) { return end <= slice.start_unix_ns; });
      return candidate.open_until.empty() ||
             (slice.kind <= Kind::kOp && GetEndTime(&slice) <= candidate.open_until.back());
    });
    if (row == rows.end()) {
      // Viewers order the rows by their numbers.
      const int group =
          std::clamp(static_cast<int>(slice.kind), 1, static_cast<int>(Kind::kKernel));
      row = rows.insert(row, {group * 100'000 + ++row_count_});
      EmitName("thread_name", row->thread, name);
    }
    row->open_until.push_back(GetEndTime(&slice));
    return row->thread;
  }

  // Adds a flow event to each kernel from its op, or else from the latest op that was open at its
  // launch. `threads` has the row of each slice.
  void AddFlows(const ipc::SpoolReader& spool, const std::vector<int>& threads) {
    std::vector<OpenOp> open_ops;
    MergeSlices(
        spool,
        [](const ipc::SpoolFrame& frame) {
          return std::min(frame.earliest_start_unix_ns, frame.earliest_launch_unix_ns);
        },
        [](const TraceSlice& slice) -> std::optional<SortKey> {
          if (ipc::HasLaunchTime(slice)) return SortKey(slice.launched_unix_ns, 0, slice.kind);
          if (slice.kind != Kind::kOp) return std::nullopt;
          return SortKey(slice.start_unix_ns, -slice.duration_ns, slice.kind);
        },
        [&](const TraceSlice& slice, size_t index) {
          const bool is_op = slice.kind == Kind::kOp;
          const int64_t time = is_op ? slice.start_unix_ns : slice.launched_unix_ns;
          std::erase_if(open_ops, [&](const OpenOp& op) { return op.end_unix_ns < time; });
          if (is_op) {
            open_ops.push_back({slice.name, GetEndTime(&slice), threads[index]});
          } else if (!open_ops.empty()) {
            const auto op =
                std::ranges::find(open_ops.rbegin(), open_ops.rend(), slice.op, &OpenOp::name);
            EmitFlow((op != open_ops.rend() ? *op : open_ops.back()).thread, slice, threads[index]);
          }
        });
  }

  void EmitFlow(int op_thread, const TraceSlice& kernel, int kernel_thread) {
    // A flow must not point backward in time, and the GPU clock has an error of several
    // microseconds.
    const int64_t flow_start_ns = std::min(kernel.launched_unix_ns, kernel.start_unix_ns);
    Json flow{{"name", "launch"},
              {"cat", "launch"},
              {"id", ++flow_count_},
              {"ts", ToMicroseconds(flow_start_ns)}};
    EmitEvent("s", op_thread, flow);
    flow.update({{"ts", ToMicroseconds(kernel.start_unix_ns)}, {"bp", "e"}});
    EmitEvent("f", kernel_thread, flow);
  }

  void EmitName(const char* metadata_key, int thread, const std::string& name) {
    EmitEvent("M", thread, {{"name", metadata_key}, {"args", {{"name", name}}}});
  }

  void EmitEvent(const char* type, int thread, Json event) {
    event.update({{"ph", type}, {"pid", process_id_}, {"tid", thread}});
    out_ << std::exchange(separator_, ",\n") << SerializeJson(event);
  }

  double ToMicroseconds(int64_t unix_ns) const {
    return static_cast<double>(unix_ns - origin_) / 1e3;
  }

  std::ostream& out_;
  const int64_t origin_;
  const char* separator_ = "\n";
  int process_id_ = 0;
  int row_count_ = 0;
  int64_t flow_count_ = 0;
  std::map<std::string, std::vector<TrackRow>> tracks_;
};

}  // namespace

void WriteChromeTrace(std::span<const ipc::SpoolReader* const> ranks,
                      std::span<const std::string> warnings, std::ostream& out) {
  // Times are relative to `origin`, because a double cannot hold Unix microseconds with nanosecond
  // precision.
  int64_t origin = INT64_MAX;
  for (const ipc::SpoolReader* rank : ranks) {
    for (const ipc::SpoolFrame& frame : rank->frames()) {
      origin = std::min(origin, frame.earliest_start_unix_ns);
    }
  }
  const Json notes{{"warnings", std::vector(warnings.begin(), warnings.end())}};
  out << R"({"displayTimeUnit":"ms","baseTimeNanoseconds":)" << origin << R"(,"otherData":)"
      << SerializeJson(notes) << R"(,"traceEvents":[)";
  ChromeTraceWriter writer(out, origin);
  for (const ipc::SpoolReader* rank : ranks) writer.AddRank(*rank);
  out << "\n]}\n";
}

}  // namespace stepscope::trace
