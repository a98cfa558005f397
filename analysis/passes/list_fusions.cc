#include "analysis/passes/list_fusions.h"

#include "analysis/hlo/program_library.h"
#include "analysis/passes/op_descriptions.h"

namespace hangar {
namespace {

// About twice what one reply holds.
constexpr int64_t kMostInstructions = 25'000;

std::vector<stored::Op*> ChooseFusions(const OpTable& table) {
  std::vector<int64_t> self_ps(table.summary->ops_size());
  std::vector<int> fusions;
  for (int op = 0; op < table.summary->ops_size(); ++op) {
    if (table.summary->ops(op).has_unlisted()) fusions.push_back(op);
  }
  if (fusions.empty()) return {};
  for (const DeviceOps& device : table.devices) {
    for (const OpRun& run : device.runs) self_ps[device.parts[run.part].op] += run.self_ps;
  }
  std::ranges::stable_sort(fusions, std::greater(), [&](int op) { return self_ps[op]; });

  absl::flat_hash_map<string_view, int> seen;
  std::vector<std::pair<int, stored::Op*>> ranked;
  for (const int index : fusions) {
    stored::Op* op = table.summary->mutable_ops(index);
    ranked.emplace_back(seen[op->category()]++, op);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& each) { return each.first; });
  std::vector<stored::Op*> chosen;
  int64_t room = kMostInstructions;
  for (const auto& [rank, op] : ranked) {
    if ((room -= std::min(op->child_count(), kUsualChildren)) < 0) break;
    chosen.push_back(op);
  }
  return chosen;
}

}  // namespace

void ListFusions(HostOps& ops, const Job& job) {
  absl::flat_hash_map<int64_t, const hlo::Program*> by_place;
  for (const auto& entry : ops.programs->entries()) {
    if (entry.program != nullptr) by_place[entry.program->place().begin] = entry.program.get();
  }
  for (const OpTable* table : {&ops.accelerators, &ops.cpu}) {
    const std::vector<stored::Op*> chosen = ChooseFusions(*table);
    job.ForEach(chosen.size(), [&](size_t index) {
      stored::Op& op = *chosen[index];
      const auto list = NewOnArena<stored::OpList>();
      ListFusion(*by_place.at(op.unlisted().begin()), op, kUsualChildren, *list);
      op.set_children(list->SerializeAsString());
      if (op.child_count() <= kUsualChildren) op.clear_unlisted();
    });
  }
}

}  // namespace hangar
