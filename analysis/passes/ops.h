// Says which op each event of a device ran for.
#pragma once

#include <map>
#include <vector>

#include "analysis/trace/records.h"
#include "analysis/trace/trace.h"
#include "hangar/stored/summaries.pb.h"

namespace hangar {

namespace hlo {
class ProgramLibrary;
}

// An op, or on a GPU one kind of kernel or copy that it launches.
struct OpPart {
  int64_t op;
  // -1 if it is not on a GPU.
  int64_t kernel;
  // A stored::Activity.
  int64_t activity;
  // 1 if its events' own cost stats add to the op's cost.
  int64_t event_costs;
};

// One event of an op.
struct OpRun {
  Row row;
  uint32_t part : 31;
  // It is the first event of an execution of the op.
  uint32_t starts_execution : 1;
  int64_t time_ps;
  // Less the ops nested in it.
  int64_t self_ps;

  bool is_container() const { return self_ps < time_ps; }
};

// One run of a program or, on a GPU, of a graph or a lone kernel.
struct Launch {
  Interval span;
  // The module or the kernel.
  string_view name;
  std::optional<uint64_t> program_id;
  bool is_program = true;
};
constexpr uint32_t kNoLaunch = UINT32_MAX;

struct DeviceOps {
  uint32_t plane = 0;
  Plane::Kind kind = Plane::Kind::kOther;
  std::vector<OpPart> parts;
  // By start.
  LargeVector<OpRun> runs;
  // Asynchronous copies and collectives of a TPU, each from its start op to its done op.
  LargeVector<OpRun> transfers;
  std::vector<Launch> launches;
  // For each run, a position in `launches` or kNoLaunch. May be empty if there are no launches.
  LargeVector<uint32_t> launch_of_run;
  // The time between its first and last op in which nothing ran.
  int64_t idle_ps = 0;

  // Where a run lies in the timeline. A TPU op's time comes from another clock,
  // and a CPU op may end after its event does.
  Interval SpanOf(const Trace& trace, const OpRun& run) const {
    if (kind != Plane::Kind::kHost) return trace.span(run.row);
    return {trace.start_ps[run.row], trace.start_ps[run.row] + run.time_ps};
  }
};

// A host's accelerators and its CPU are summed apart. Stored in record keys.
enum class OpSide : uint8_t { kAccelerators = 0, kCpu = 1 };

struct OpTable {
  const stored::Op& op(const OpPart& part) const { return summary->ops(static_cast<int>(part.op)); }

  // With its ops and kernels. SummariseOps adds the rest.
  std::shared_ptr<stored::OpSummary> summary;
  std::map<uint64_t, string_view> program_names;
  // Only those that ran an op.
  std::vector<DeviceOps> devices;
};

struct HostOps {
  OpTable accelerators;
  OpTable cpu;
  // With the programs that ran parsed already.
  std::shared_ptr<const hlo::ProgramLibrary> programs;

  // The side that does the job's work.
  const OpTable& main() const { return accelerators.devices.empty() ? cpu : accelerators; }
};

// Requires sorted tracks, and nothing else.
HostOps AttributeOps(Trace& trace, const Job& job);

}  // namespace hangar
