// Runs the passes in their order.
#pragma once

#include "analysis/passes/group.h"
#include "analysis/passes/ops.h"
#include "analysis/passes/pass_runner.h"

namespace hangar {

// What is to be asked of a capture. The server wants everything; a command that
// reads a file wants only its own part, and skips the passes that others need.
struct Needs {
  bool timeline = false;
  bool ops = false;
  // The ops of the CPU, even if there are accelerators.
  bool cpu_ops = false;
  bool steps = false;
  bool pipelines = false;
  bool memory = false;
  bool programs = false;
  // It will be asked many things, so work that speeds up later queries pays.
  bool stored = false;

  static constexpr Needs Everything() { return {true, true, true, true, true, true, true, true}; }
  bool grouping() const { return timeline || steps || pipelines; }
};

// A decoded capture, and what the passes found. What was not needed is empty.
struct Analysis {
  // Borrows its arguments. Throws INVALID_ARGUMENT if it is not a whole XSpace.
  Analysis(const MappedFile& input, const Needs& needs, const PassHooks& hooks, const Job& job);

  // Adds the derived tracks. Comes after the summaries, since it frees the ops
  // and stats that they read before it takes more memory.
  void Derive(const Job& job);

  PassRunner passes;
  Trace trace;
  HostOps ops;
  Flows flows;
  std::vector<PoolRegion> regions;
  absl::flat_hash_set<int64_t> dataset_functions;
  Steps steps;
};

}  // namespace hangar
