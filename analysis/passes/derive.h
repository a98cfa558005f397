// Adds the tracks that show a trace in the user's terms.
#pragma once

#include "analysis/passes/derived_track.h"
#include "analysis/passes/link.h"
#include "analysis/passes/ops.h"
#include "analysis/passes/steps.h"

namespace hangar {

// Derives steps, programs, ops, name scopes, source lines, launches and host
// offloads for accelerators, and pool regions for host threads. A track that an
// old producer derived is not made again. Requires all steps to be assigned.
std::vector<DerivedPlane> DeriveTracks(Trace& trace, const OpTable& accelerators,
                                       const Steps& steps, const Flows& flows,
                                       const std::vector<PoolRegion>& regions, const Job& job);

}  // namespace hangar
