#include "collectors/core/attribution/graph_repair.h"

#include <algorithm>

namespace stepscope::attribution {
namespace {

constexpr size_t kMaxCachedNodes = 1 << 17;
constexpr TimePoint kInvalidEndTime{};

template <typename Iterator>
Iterator FindLaunchEnd(const Iterator& first, const Iterator& end) {
  return std::find_if(
      first, end, [&](const GpuRecord& record) { return record.launch_id != first->launch_id; });
}

// A replay overwrites the first kernel's end before any other, moving it past every start. Memsets
// are never overwritten.
bool IsFirstKernelOverwritten(std::span<GpuRecord* const> nodes) {
  const GpuRecord* const first = std::ranges::min(nodes, {}, [](const GpuRecord* node) {
    return std::pair(node->type != GpuRecord::Type::kKernel, node->start);
  });
  return first->end > std::ranges::max(nodes, {}, &GpuRecord::start)->start;
}

// With parallel branches another node may be overwritten first. It then ends after the last one.
bool HasOutOfOrderEnd(std::span<GpuRecord* const> nodes) {
  return std::ranges::max(nodes, {}, &GpuRecord::end)->end >
         std::ranges::max(nodes, {}, &GpuRecord::start)->end;
}

}  // namespace

uint64_t GraphRepair::Repair(GpuRecords& records, std::span<const GpuRecord> later_records,
                             Window window) {
  if (std::ranges::none_of(records, &GpuRecord::graph)) return 0;
  if (node_runs_.size() > kMaxCachedNodes) *this = {};
  std::unordered_map<uint64_t, const GpuRecord*> last_of_node;
  if (window.end != kNever) {
    for (const GpuRecord& record : records) last_of_node[record.graph_node] = &record;
    for (const GpuRecord& record : later_records) {
      if (record.launch_time < window.end) last_of_node[record.graph_node] = &record;
    }
  }

  std::vector<GpuRecord*> suspect_nodes;
  for (auto first = records.begin(), end = first; first != records.end(); first = end) {
    end = FindLaunchEnd(first, records.end());
    if (first->graph == 0) continue;
    const bool at_edge = first == records.begin() || end == records.end();
    ptrdiff_t& size = graph_sizes_[first->graph];
    size = at_edge ? std::max(size, end - first) : end - first;

    const bool ran_while_paused =
        std::any_of(first, end, [&](const GpuRecord& node) { return node.end > window.end; });
    suspect_nodes.clear();
    for (GpuRecord& node : std::span(first, end)) {
      if (node.launch_time < window.begin || node.replayed_while_paused ||
          (ran_while_paused && last_of_node[node.graph_node] == &node)) {
        suspect_nodes.push_back(&node);
      } else {
        CacheNodeDuration(node);
      }
    }
    if (!suspect_nodes.empty()) RepairLaunch(suspect_nodes, window);
  }
  return std::erase_if(records,
                       [](const GpuRecord& record) { return record.end == kInvalidEndTime; });
}

// A node that has already run in `window` always takes its cached duration. Any other node keeps
// its own unless it was evidently overwritten, so that a graph that runs once per window is
// refreshed.
void GraphRepair::RepairLaunch(std::span<GpuRecord* const> suspect_nodes, Window window) {
  const GpuRecord& first_node = *suspect_nodes.front();
  const bool overwritten =
      first_node.launch_time < window.begin || IsFirstKernelOverwritten(suspect_nodes) ||
      (node_runs_.contains(first_node.graph_node) && HasOutOfOrderEnd(suspect_nodes));
  for (GpuRecord* const node : suspect_nodes) {
    const auto cached = node_runs_.find(node->graph_node);
    const bool is_cached = cached != node_runs_.end();
    if (overwritten || (is_cached && cached->second.launch_time >= window.begin)) {
      node->end = is_cached ? node->start + cached->second.duration : kInvalidEndTime;
    } else {
      CacheNodeDuration(*node);
    }
  }
}

void GraphRepair::CacheNodeDuration(const GpuRecord& node) {
  node_runs_[node.graph_node] = {node.end - node.start, node.launch_time};
}

void GraphRepair::RemovePartialFirstLaunch(GpuRecords& records) const {
  const auto end = FindLaunchEnd(records.begin(), records.end());
  if (!records.empty() && IsPartialLaunch(records.front().graph, end - records.begin())) {
    records.erase(records.begin(), end);
  }
}

void GraphRepair::RemovePartialLastLaunch(GpuRecords& records) const {
  const ptrdiff_t node_count = FindLaunchEnd(records.rbegin(), records.rend()) - records.rbegin();
  if (!records.empty() && IsPartialLaunch(records.back().graph, node_count)) {
    records.erase(records.end() - node_count, records.end());
  }
}

bool GraphRepair::IsPartialLaunch(uint32_t graph, ptrdiff_t node_count) const {
  const auto size = graph_sizes_.find(graph);
  return size != graph_sizes_.end() && node_count < size->second;
}

}  // namespace stepscope::attribution
