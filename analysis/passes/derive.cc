#include "analysis/passes/derive.h"

#include <deque>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "analysis/passes/tpu_lines.h"
#include "analysis/trace/op_name.h"

namespace hangar {
namespace {

constexpr size_t kMaxScopeDepth = 64;

enum Layer : uint8_t { kScope, kFrameworkOp, kModule, kInstruction, kSource, kLayerCount };
constexpr std::array<string_view, kLayerCount> kLayerNames = {
    "Framework Name Scope", "Framework Ops", "XLA Modules", "XLA Ops", "Source code"};
using Labels = std::array<absl::InlinedVector<uint32_t, 4>, kLayerCount>;

Labels LabelsOf(const OpTable& table, const stored::Op& op, bool on_gpu, DerivedNames& names) {
  Labels labels;
  if (!op.provenance().empty()) {
    const OpName parsed = ParseOpName(op.provenance());
    labels[kFrameworkOp] = {names.Add(op.provenance(), parsed.label())};
    for (const string_view scope : absl::StrSplit(
             parsed.scope(), absl::MaxSplits('/', kMaxScopeDepth - 1), absl::SkipEmpty())) {
      labels[kScope].push_back(names.Add(scope));
    }
  }
  if (const string_view file = op.source_file(); !file.empty()) {
    labels[kSource] = {
        names.Add(absl::StrCat(file.substr(file.rfind('/') + 1), ":", op.source_line()))};
  }
  // A TPU's producer writes these two itself.
  if (on_gpu && op.has_program_id()) {
    const auto module = table.program_names.find(op.program_id());
    labels[kModule] = {names.Add(absl::StrCat(
        module == table.program_names.end() ? "" : module->second, "(", op.program_id(), ")"))};
    labels[kInstruction] = {names.Add(absl::StrCat(op.program_id(), "/", op.name()), op.name())};
  }
  return labels;
}

// On a GPU each stream has its own set of tracks.
void DeriveOpTracks(const Trace& trace, const OpTable& table, const DeviceOps& device,
                    DerivedPlane& out) {
  const bool on_gpu = device.kind == Plane::Kind::kGpu;
  std::vector<Labels> labels;
  labels.reserve(device.parts.size());
  out.names.Reserve(2 * device.parts.size());
  for (const OpPart& part : device.parts)
    labels.push_back(LabelsOf(table, table.op(part), on_gpu, out.names));
  struct Stream {
    std::array<RunFuser, kLayerCount> layers;
    uint64_t executions = 0;
  };
  std::map<const Track*, Stream> streams;
  const Track* track = nullptr;
  Stream* stream = nullptr;
  for (size_t index = 0; index < device.runs.size(); ++index) {
    const OpRun& run = device.runs[index];
    if (run.is_container() || trace.kind[run.row].aggregated != 0) continue;
    if (track == nullptr || run.row < track->begin || run.row >= track->end)
      stream = &streams[track = &trace.TrackOf(run.row)];
    stream->executions += run.starts_execution;
    const uint32_t launch = device.launch_of_run[index];
    const bool in_program = launch != kNoLaunch && device.launches[launch].is_program;
    for (size_t layer = 0; layer < kLayerCount; ++layer) {
      const uint64_t within = layer == kInstruction ? stream->executions : launch;
      stream->layers[layer].Add(trace.span(run.row), labels[run.part][layer], trace.step[run.row],
                                in_program ? std::optional(within) : std::nullopt);
    }
  }
  for (auto& [source, each] : streams) {
    const std::string suffix =
        on_gpu ? absl::StrCat(" - from #", static_cast<uint64_t>(source->line_id)) : "";
    for (size_t layer = 0; layer < kLayerCount; ++layer) {
      out.tracks.push_back({absl::StrCat(kLayerNames[layer], suffix), source - trace.tracks.data(),
                            each.layers[layer].Take()});
    }
  }
}

// One event for each step, over all that `spans` has for it.
DerivedTrack StepTrack(string_view name, string_view event_prefix, const Steps& steps,
                       const std::vector<Interval>& spans, DerivedNames& names) {
  DerivedTrack track{std::string(name)};
  for (StepId step = 1; step < spans.size(); ++step) {
    if (spans[step].start_ps > spans[step].end_ps) continue;
    track.events.push_back(
        {spans[step],
         names.Add(absl::StrCat(event_prefix, StepNameOf(steps[step].prefix, steps[step].number))),
         step});
  }
  return track;
}

DerivedTrack DeviceSteps(const Trace& trace, const DeviceOps& device, const Steps& steps,
                         DerivedNames& names) {
  std::vector<Interval> spans(steps.list.size() + 1, kNoInterval);
  const TpuLines lines(trace, trace.planes[device.plane]);
  for (Row row = lines.grouping().begin; row < lines.grouping().end; ++row)
    spans[trace.step[row]].Cover(trace.span(row));
  for (const OpRun& run : device.runs) {
    if (trace.kind[run.row].aggregated == 0) spans[trace.step[run.row]].Cover(trace.span(run.row));
  }
  return StepTrack(lines.steps.empty() ? "Steps" : "Steps (fused)", "", steps, spans, names);
}

// When the host launched each step's kernels. The link says which GPU a launch was for.
DerivedTrack LaunchSpans(const Trace& trace, const Plane& plane, const Steps& steps,
                         const Flows& flows, DerivedNames& names) {
  std::vector<Interval> spans(steps.list.size() + 1, kNoInterval);
  const Row begin = trace.tracks[plane.tracks.front()].begin;
  const Row end = trace.tracks[plane.tracks.back()].end;
  for (size_t i = std::ranges::lower_bound(flows.row, begin) - flows.row.begin();
       i < flows.row.size() && flows.row[i] < end; ++i) {
    // Some end of each ring comes just before its launch.
    const uint32_t next = flows.next[i];
    if (flows.role[next].kind() != FlowKind::kGpuLaunch || !flows.role[next].produces()) continue;
    spans[trace.step[flows.row[i]]].Cover(trace.span(flows.row[next]));
  }
  return StepTrack("Launch Stats", "Launch Stats for ", steps, spans, names);
}

// A copy to or from host memory, which is memory space 5.
struct Offload {
  std::string name;
  bool starts = false;
};

std::optional<Offload> AsOffload(const stored::Op& op) {
  const string_view name = op.name();
  const size_t start = name.find("-start");
  const size_t cut = start != string_view::npos ? start : name.find("-done");
  if (cut == string_view::npos || op.activity() != stored::COPY ||
      !absl::StrContains(op.expression(), "S(5)"))
    return std::nullopt;
  const size_t dot = name.rfind('.');
  return Offload{absl::StrCat("offload-", name.substr(0, cut), ".",
                              dot == string_view::npos ? "0" : name.substr(dot + 1)),
                 start != string_view::npos};
}

// Pairs starts with dones, first in first out, and lays them out in rows that do not overlap.
void DeriveOffloads(const Trace& trace, const OpTable& table, const DeviceOps& device,
                    DerivedPlane& out) {
  constexpr size_t kMaxRows = 41;
  std::vector<std::optional<std::pair<uint32_t, bool>>> roles;
  for (const OpPart& part : device.parts) {
    const std::optional<Offload> offload = AsOffload(table.op(part));
    roles.push_back(offload
                        ? std::optional(std::pair(out.names.Add(offload->name), offload->starts))
                        : std::nullopt);
  }
  absl::flat_hash_map<uint32_t, std::deque<Row>> started;
  std::vector<DerivedTrack> rows;
  for (const OpRun& run : device.runs) {
    const auto& role = roles[run.part];
    if (!role) continue;
    std::deque<Row>& queue = started[role->first];
    if (role->second) queue.push_back(run.row);
    if (role->second || queue.empty()) continue;
    const DerivedEvent event{{trace.start_ps[queue.front()], trace.span(run.row).end_ps},
                             role->first,
                             trace.step[run.row]};
    queue.pop_front();
    auto row = std::ranges::min_element(
        rows, {}, [](const DerivedTrack& each) { return each.events.back().span.end_ps; });
    if (row == rows.end() ||
        (row->events.back().span.end_ps > event.span.start_ps && rows.size() < kMaxRows)) {
      rows.push_back({absl::StrCat("Host Offload Ops row ", rows.size()),
                      trace.planes[device.plane].tracks.back()});
      row = rows.end() - 1;
    }
    row->events.push_back(event);
  }
  std::ranges::move(rows, std::back_inserter(out.tracks));
}

void DeriveDevice(const Trace& trace, const OpTable& table, const DeviceOps& device,
                  const Steps& steps, const Flows& flows, DerivedPlane& out) {
  const Plane& plane = trace.planes[device.plane];
  const auto has = [&](string_view name) { return !trace.FindTrack(plane, name).empty(); };
  const bool on_gpu = device.kind == Plane::Kind::kGpu;
  if (!on_gpu || !has("Steps")) out.tracks.push_back(DeviceSteps(trace, device, steps, out.names));
  if (on_gpu && !has("Launch Stats"))
    out.tracks.push_back(LaunchSpans(trace, plane, steps, flows, out.names));
  if (!has("TensorFlow Ops") && !has("Framework Ops")) DeriveOpTracks(trace, table, device, out);
  if (!on_gpu) DeriveOffloads(trace, table, device, out);
}

void DerivePoolRegions(const Trace& trace, const std::vector<PoolRegion>& regions,
                       std::vector<DerivedPlane>& planes) {
  for (size_t next = 0; next < regions.size();) {
    const Track& thread = trace.TrackOf(regions[next].start);
    DerivedPlane& out = planes[thread.plane];
    const uint32_t name = out.names.Add("ThreadpoolListener::Region");
    DerivedTrack track{absl::StrCat("Pool regions - from ", thread.name),
                       &thread - trace.tracks.data()};
    for (; next < regions.size() && regions[next].start < thread.end; ++next) {
      const auto [start, stop] = regions[next];
      track.events.push_back(
          {{trace.start_ps[start], trace.start_ps[stop]}, name, trace.step[start]});
    }
    out.tracks.push_back(std::move(track));
  }
}

}  // namespace

std::vector<DerivedPlane> DeriveTracks(Trace& trace, const OpTable& accelerators,
                                       const Steps& steps, const Flows& flows,
                                       const std::vector<PoolRegion>& regions, const Job& job) {
  std::vector<DerivedPlane> planes(trace.planes.size(), {DerivedNames(trace.texts)});
  DerivePoolRegions(trace, regions, planes);
  job.ForEach(accelerators.devices.size(), [&](size_t index) {
    const DeviceOps& device = accelerators.devices[index];
    DeriveDevice(trace, accelerators, device, steps, flows, planes[device.plane]);
  });
  return planes;
}

}  // namespace hangar
