// A TPU's producer writes each op's category and costs into its event metadata.
#include <cmath>

#include "absl/strings/numbers.h"
#include "analysis/formats/xplane_messages.h"
#include "analysis/passes/op_descriptions.h"
#include "analysis/passes/op_drafts.h"
#include "analysis/passes/tpu_lines.h"

namespace hangar {
namespace {

[[gnu::always_inline]] inline Interval DeviceSpan(const Trace& trace, Row row) {
  const EventStats stats = trace.stats(row);
  const int64_t start_ps = stats.Integer(Stat::kDeviceOffsetPs, -1);
  const int64_t duration_ps = stats.Integer(Stat::kDeviceDurationPs, -1);
  const bool usable =
      start_ps >= 0 && start_ps <= kMaxTimePs && duration_ps >= 0 && duration_ps <= kMaxTimePs;
  return usable ? Interval{start_ps, start_ps + duration_ps} : trace.span(row);
}

void SplitBytes(const StatList& stats, stored::Cost& cost) {
  const string_view breakdown = stats.Text("memory_access_breakdown");
  xla::MemoryAccesses accesses;
  if (!stats.Has("memory_access_breakdown") || !accesses.ParseFromString(std::string(breakdown))) {
    return cost.set_hbm_bytes(cost.bytes());
  }
  for (const auto& access : accesses.accesses()) {
    const auto bytes = static_cast<double>(access.bytes());
    if (access.memory_space() == 1) {
      cost.set_hbm_bytes(cost.hbm_bytes() + bytes);
    } else if (access.operation() == 1) {
      cost.set_on_chip_read_bytes(cost.on_chip_read_bytes() + bytes);
    } else {
      cost.set_on_chip_write_bytes(cost.on_chip_write_bytes() + bytes);
    }
  }
}

void SetCost(const StatList& stats, stored::Op& op) {
  const double flops = stats.Real("flops").value_or(0);
  const double model_flops = stats.Real("model_flops").value_or(0);
  const double bytes = stats.Real("bytes_accessed").value_or(0);
  // The compiler writes 0 or -1 for a custom call that it knows nothing of.
  const bool measured = op.category() == "custom-call"
                            ? flops > 0 || model_flops > 0 || bytes > 0
                            : stats.Has("flops") || stats.Has("bytes_accessed");
  if (!measured || flops < 0 || bytes < 0 || !std::isfinite(flops + model_flops + bytes)) return;
  stored::Cost& cost = *op.mutable_cost();
  cost.set_flops(model_flops > 0 ? model_flops : flops);
  cost.set_bf16_flops(flops);
  cost.set_bytes(bytes);
  SplitBytes(stats, cost);
}

class TpuOps {
 public:
  TpuOps(const OpContext& context, const Plane& plane) : context_(context), plane_(plane) {}

  PartDraft Draft(uint32_t type) const {
    const StatList stats(MetadataOf(type).stats, plane_.stat_names);
    PartDraft draft{.name = std::string(context_.trace.types[type].label())};
    if (const auto id = stats.Integer("program_id")) draft.program.id = *id;
    draft.event_costs = stats.Text("hlo_category") == "custom-call";
    draft.describe = [*this, type, label = draft.program](stored::Op& op) {
      int budget = kMaxChildren;
      Describe(type, 0, budget, op);
      if (!op.children().empty() || !label.id || op.category().find("fusion") == std::string::npos)
        return;
      const hlo::Program* program = context_.programs.Find(label);
      const hlo::Instruction* fusion = program == nullptr ? nullptr : program->Find(op.name());
      if (fusion != nullptr) DescribeFusion(*program, *fusion, op);
    };
    return draft;
  }

 private:
  EventMetadata MetadataOf(uint32_t type) const {
    return ParseEventMetadata(context_.trace.input.bytes(context_.trace.types[type].metadata));
  }

  void Describe(uint32_t type, int depth, int& budget, stored::Op& op) const {
    const EventMetadata metadata = MetadataOf(type);
    const StatList stats(metadata.stats, plane_.stat_names);
    const string_view category = stats.Text("hlo_category");
    SetCategory(category.empty() ? CategoryFromName(op.name()) : category, op);
    if (!metadata.display_name.empty()) op.set_expression(ReplyText(metadata.name));
    op.set_provenance(ReplyText(stats.Text("tf_op")));
    op.set_deduplicated_name(ReplyText(stats.Text("deduplicated_name")));
    const string_view source = stats.Text("source");
    const size_t colon = source.rfind(':');
    int line = 0;
    const bool has_line =
        colon != string_view::npos && absl::SimpleAtoi(source.substr(colon + 1), &line);
    op.set_source_file(ReplyText(has_line ? source.substr(0, colon) : source));
    op.set_source_line(line);
    op.set_source_stack(ReplyText(stats.Text("source_stack")));
    SetCost(stats, op);

    stored::OpList children;
    for (const int64_t id : metadata.child_ids) {
      const uint32_t position = plane_.type_ids.Find(id);
      if (position == IdMap::kMissing || plane_.first_type + position == type) continue;
      if (depth == kMaxChildDepth || --budget < 0) break;
      stored::Op& child = *children.add_ops();
      child.set_name(ReplyText(context_.trace.types[plane_.first_type + position].label()));
      Describe(plane_.first_type + position, depth + 1, budget, child);
    }
    op.set_children(children.SerializeAsString());
    op.set_child_count(children.ops_size());
  }

  const OpContext& context_;
  const Plane& plane_;
};

void FindLaunches(const Trace& trace, const Track& modules, DeviceOps& device) {
  absl::flat_hash_map<uint32_t, hlo::ProgramLabel> labels;
  for (Row row = modules.begin; row < modules.end; ++row) {
    const auto [label, added] = labels.try_emplace(uint32_t{trace.kind[row].type});
    if (added) label->second = hlo::ParseProgramLabel(trace.type(row).name);
    if (trace.kind[row].aggregated == 0)
      device.launches.push_back({trace.span(row), label->second.module, label->second.id});
  }
  device.launch_of_run.reserve(device.runs.size());
  uint32_t launch = 0;
  for (const OpRun& run : device.runs) {
    const int64_t start_ps = trace.start_ps[run.row];
    while (launch < device.launches.size() && device.launches[launch].span.end_ps <= start_ps)
      ++launch;
    const bool inside =
        launch < device.launches.size() && device.launches[launch].span.start_ps <= start_ps;
    device.launch_of_run.push_back(inside ? launch : kNoLaunch);
  }
}

// A core runs one op at a time, so it is idle for all of its span that they leave.
// That span takes in the steps that it recorded.
int64_t IdlePs(const Trace& trace, const Plane& plane, const Track& steps, Interval extent,
               const LargeVector<OpRun>& runs) {
  for (Row row = steps.begin; row < steps.end; ++row) extent.Cover(DeviceSpan(trace, row));
  int64_t idle_ps = StatList(plane.stats, plane.stat_names)
                        .Integer("total_profile_duration_ps")
                        .value_or(extent.empty() ? 0 : extent.duration_ps());
  for (const OpRun& run : runs) idle_ps -= run.self_ps;
  return std::max<int64_t>(0, idle_ps);
}

}  // namespace

DeviceDraft DraftTpuOps(const OpContext& context, uint32_t plane_index) {
  const Trace& trace = context.trace;
  const Plane& plane = trace.planes[plane_index];
  const TpuLines lines(trace, plane);
  DeviceDraft draft{.device = {.kind = plane.kind}};
  std::vector<uint32_t> parts(plane.end_type - plane.first_type, IdMap::kMissing);
  const auto part_of = [&](Row row) {
    uint32_t& part = parts[trace.kind[row].type - plane.first_type];
    if (part == IdMap::kMissing) {
      part = draft.drafts.size();
      draft.drafts.push_back(TpuOps(context, plane).Draft(trace.kind[row].type));
    }
    return part;
  };

  LargeVector<OpRun>& runs = draft.device.runs;
  runs.reserve(lines.ops.end - lines.ops.begin);
  RunNester nester(runs);
  Interval extent = kNoInterval;
  for (Row row = lines.ops.begin; row < lines.ops.end; ++row) {
    const Interval span = DeviceSpan(trace, row);
    OpRun run{row, part_of(row), 1, span.duration_ps(), span.duration_ps()};
    if (trace.kind[row].aggregated != 0) {
      run.self_ps = std::clamp<int64_t>(
          trace.stats(row).Integer(Stat::kSelfDurationPs, run.time_ps), 0, run.time_ps);

      runs.push_back(run);
    } else {
      nester.Add(run, span);
      if (!span.empty()) extent.Cover(span);
    }
  }
  draft.device.idle_ps = IdlePs(trace, plane, lines.steps, extent, runs);

  // A transfer has metadata of its own, under the name of the op that starts it.
  absl::flat_hash_map<string_view, uint32_t> by_text;
  for (uint32_t i = 0; i < parts.size() && !lines.transfers.empty(); ++i) {
    if (parts[i] != IdMap::kMissing)
      by_text.try_emplace(trace.types[plane.first_type + i].name, parts[i]);
  }
  for (Row row = lines.transfers.begin; row < lines.transfers.end; ++row) {
    uint32_t& part = parts[trace.kind[row].type - plane.first_type];
    if (part == IdMap::kMissing)
      part = by_text.try_emplace(trace.type(row).name, IdMap::kMissing).first->second;
    if (part != IdMap::kMissing) draft.device.transfers.push_back({row, part, 0, 0, 0});
  }
  FindLaunches(trace, lines.modules, draft.device);
  return draft;
}

}  // namespace hangar
