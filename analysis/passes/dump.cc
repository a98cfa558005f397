#include "analysis/passes/dump.h"

#include "absl/strings/escaping.h"

namespace hangar {
namespace {

using Write = absl::FunctionRef<void(string_view)>;

std::string Quote(string_view text) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(Shorten(text, 200)), "\"");
}

std::string IfSet(string_view name, int64_t value) {
  return value == 0 ? "" : absl::StrCat(" ", name, "=", value);
}

void DumpOps(const Trace& trace, const OpTable& table, Write write) {
  for (const DeviceOps& device : table.devices) {
    write(absl::StrCat("ops of ", Quote(trace.planes[device.plane].name),
                       " launches=", device.launches.size(), " idle=", device.idle_ps, "\n"));
    for (const OpRun& run : device.runs) {
      const stored::Op& op = table.op(device.parts[run.part]);
      write(absl::StrCat("  row=", run.row, " time=", run.time_ps, " self=", run.self_ps, " ",
                         Quote(op.name()), " ", Quote(op.category()), "\n"));
    }
  }
}

void DumpTrack(const Trace& trace, const Track& track, Write write) {
  write(absl::StrCat("track ", Quote(trace.planes[track.plane].name), " ", Quote(track.name),
                     " line=", track.line_id, track.derived ? " derived" : "",
                     track.counter ? " counter" : "", "\n"));
  for (Row row = track.begin; row < track.end; ++row) {
    const EventKind kind = trace.kind[row];
    write(absl::StrCat("  row=", row, " start=", trace.start_ps[row],
                       " duration=", trace.duration_ps[row], IfSet("holds", trace.descendants[row]),
                       IfSet("step", trace.step[row]), IfSet("moved", trace.displacement[row]),
                       IfSet("repaired", kind.repaired), IfSet("detached", kind.detached), " ",
                       Quote(trace.type(row).label()), "\n"));
  }
}

}  // namespace

void DumpAnalysis(const Analysis& analysis, Write write) {
  const Trace& trace = analysis.trace;
  write(absl::StrCat(trace.size(), " events on ", trace.tracks.size(), " tracks; steps from ",
                     v1::StepSource_Name(analysis.steps.source), "\n"));
  for (StepId id = 1; id <= analysis.steps.list.size(); ++id) {
    const StepInfo& step = analysis.steps[id];
    write(absl::StrCat("step ", id, " ", Quote(StepNameOf(step.prefix, step.number)),
                       step.root == kNoRow ? "" : absl::StrCat(" root=", step.root), "\n"));
  }
  for (const Track& track : trace.tracks) DumpTrack(trace, track, write);
  const Flows& flows = analysis.flows;
  for (size_t end = 0; end < flows.row.size(); ++end) {
    const FlowRole role = flows.role[end];
    write(absl::StrCat("flow row=", flows.row[end], " kind=", static_cast<int>(role.kind()),
                       role.produces() ? " produces" : "", role.consumes() ? " consumes" : "",
                       " next=", flows.row[flows.next[end]], "\n"));
  }
  DumpOps(trace, analysis.ops.accelerators, write);
  DumpOps(trace, analysis.ops.cpu, write);
}

}  // namespace hangar
