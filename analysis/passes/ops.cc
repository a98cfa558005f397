#include "analysis/passes/ops.h"

#include "analysis/passes/op_descriptions.h"
#include "analysis/passes/op_drafts.h"

namespace hangar {
namespace {

// Numbers the ops and kernels of some devices, and describes each once.
OpTable MergeDrafts(std::vector<DeviceDraft> devices, const Job& job) {
  OpTable table{NewOnArena<stored::OpSummary>()};
  absl::flat_hash_map<std::pair<std::optional<uint64_t>, string_view>, int64_t> ops;
  absl::flat_hash_map<std::pair<string_view, string_view>, int64_t> kernels;
  std::vector<const PartDraft*> op_drafts;
  std::vector<const PartDraft*> kernel_drafts;
  const auto number = [](auto& numbers, auto key, const PartDraft& draft,
                         std::vector<const PartDraft*>& firsts) {
    const auto [entry, added] = numbers.try_emplace(key, firsts.size());
    if (added) firsts.push_back(&draft);
    return entry->second;
  };
  for (auto& [device, drafts] : devices) {
    ops.reserve(drafts.size());
    if (device.kind == Plane::Kind::kGpu) kernels.reserve(drafts.size());
    for (const PartDraft& draft : drafts) {
      OpPart& part = device.parts.emplace_back();
      part.op = number(ops, std::pair(draft.program.id, string_view(draft.name)), draft, op_drafts);
      part.kernel = device.kind != Plane::Kind::kGpu
                        ? -1
                        : number(kernels, std::pair(draft.kernel_name, draft.kernel_details), draft,
                                 kernel_drafts);
      part.event_costs = draft.event_costs ? 1 : 0;
    }
    for (const Launch& launch : device.launches) {
      if (launch.program_id && !launch.name.empty())
        table.program_names.try_emplace(*launch.program_id, launch.name);
    }
  }

  stored::OpSummary& summary = *table.summary;
  for (size_t i = 0; i < op_drafts.size(); ++i) summary.add_ops();
  for (size_t i = 0; i < kernel_drafts.size(); ++i) summary.add_kernels();
  job.ForEach(op_drafts.size(), [&](size_t index) {
    const PartDraft& draft = *op_drafts[index];
    stored::Op& op = *summary.mutable_ops(static_cast<int>(index));
    op.set_name(ReplyText(draft.name));
    if (draft.program.id) op.set_program_id(*draft.program.id);
    draft.describe(op);
  });
  job.ForEach(kernel_drafts.size(), [&](size_t index) {
    const PartDraft& draft = *kernel_drafts[index];
    stored::Kernel& kernel = *summary.mutable_kernels(static_cast<int>(index));
    kernel.set_name(Shorten(draft.kernel_name));
    ParseKernelLaunch(draft.kernel_name, draft.kernel_details, *kernel.mutable_launch());
  });

  for (auto& [device, drafts] : devices) {
    for (size_t i = 0; i < drafts.size(); ++i) {
      device.parts[i].activity = drafts[i].activity.value_or(table.op(device.parts[i]).activity());
    }
    if (!device.runs.empty()) table.devices.push_back(std::move(device));
  }
  return table;
}

DeviceDraft Draft(const OpContext& context, uint32_t plane) {
  switch (context.trace.planes[plane].kind) {
    case Plane::Kind::kTensorCore:
    case Plane::Kind::kSparseCore: return DraftTpuOps(context, plane);
    case Plane::Kind::kGpu: return DraftGpuOps(context, plane);
    case Plane::Kind::kHost: return DraftCpuOps(context, plane);
    default: return {};
  }
}

}  // namespace

hlo::ProgramLabel ProgramOf(const Trace& trace, EventStats stats) {
  hlo::ProgramLabel label{.module = trace.texts[stats.Text(Stat::kHloModule)]};
  if (stats.Has(Stat::kProgramId)) label.id = stats.Integer(Stat::kProgramId);
  return label;
}

int64_t IdleBetweenRuns(const Trace& trace, const DeviceOps& device) {
  int64_t idle_ps = 0;
  Interval busy = kNoInterval;
  for (const OpRun& run : device.runs) {
    // An event that was never stamped has no duration, and says nothing of when the device worked.
    const Interval span = device.SpanOf(trace, run);
    if (span.empty() || trace.kind[run.row].aggregated != 0) continue;
    if (!busy.empty()) idle_ps += std::max<int64_t>(0, span.start_ps - busy.end_ps);
    busy.Cover(span);
  }
  return idle_ps;
}

HostOps AttributeOps(Trace& trace, const Job& job) {
  const auto programs = std::make_shared<const hlo::ProgramLibrary>(trace, job);
  const OpContext context{trace, *programs, job};
  std::vector<DeviceDraft> drafts(trace.planes.size());
  job.ForEach(drafts.size(), [&](size_t plane) {
    drafts[plane] = Draft(context, plane);
    drafts[plane].device.plane = plane;
  });
  std::vector<DeviceDraft> accelerators;
  std::vector<DeviceDraft> cpus;
  for (DeviceDraft& draft : drafts) {
    (draft.device.kind == Plane::Kind::kHost ? cpus : accelerators).push_back(std::move(draft));
  }
  return {MergeDrafts(std::move(accelerators), job), MergeDrafts(std::move(cpus), job), programs};
}

}  // namespace hangar
