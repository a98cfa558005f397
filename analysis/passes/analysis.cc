#include "analysis/passes/analysis.h"

#include "analysis/passes/derive.h"
#include "analysis/passes/device_steps.h"
#include "analysis/passes/list_fusions.h"
#include "analysis/passes/nest.h"
#include "analysis/passes/normalise.h"

namespace hangar {

Analysis::Analysis(const MappedFile& input, const Needs& needs, const PassHooks& hooks,
                   const Job& job)
    : passes(*this, hooks, job), trace(input) {
  const bool needs_host = needs.grouping() || needs.memory || needs.cpu_ops || needs.programs;
  const DecodeScope scope = needs_host ? DecodeScope::kEverything : DecodeScope::kAccelerators;
  passes.Run("decode", [&] { DecodeXSpace(trace, scope, hooks.admit, job); });
  passes.Run("normalise", [&] { Normalise(trace, job); });
  const auto attribute = [&] {
    passes.Run("ops", [&] {
      ops = AttributeOps(trace, job);
      if (needs.stored) ListFusions(ops, job);
    });
  };
  if (!needs.grouping()) {
    if (needs.ops || needs.programs) attribute();
    return;
  }
  const auto link = [&] {
    job.Run({
        [&] { flows = LinkFlows(trace, job); },
        [&] { regions = FindPoolRegions(trace, job); },
        [&] { dataset_functions = FindDatasetFunctions(trace, job); },
    });
  };
  const auto group = [&] {
    passes.SideBySide({
        [&] { passes.Run("link", link); },
        [&] { passes.Run("nest", [&] { Nest(trace, 0, job); }); },
    });
    passes.Run("group",
               [&] { steps = GroupEvents(trace, flows, regions, dataset_functions, job); });
  };
  passes.SideBySide({group, attribute});
  passes.Run("device-steps", [&] { AssignDeviceSteps(trace, ops.main(), steps, job); });
}

void Analysis::Derive(const Job& job) {
  // The timeline needs no stats but the values of counters.
  if (std::ranges::none_of(trace.tracks, &Track::counter)) {
    trace.stat_index = {};
    trace.stat_store.Clear();
  }
  ops.cpu = {};
  ops.programs = nullptr;
  std::vector<DerivedPlane> derived =
      DeriveTracks(trace, ops.accelerators, steps, flows, regions, job);
  ops = {};
  AppendDerivedTracks(std::move(derived), trace, job);
}

}  // namespace hangar
