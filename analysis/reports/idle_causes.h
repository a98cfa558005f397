// Finds what the host was doing while it left its device idle.
#pragma once

#include "analysis/passes/analysis.h"
#include "analysis/reports/job_steps.h"

namespace hangar {

// A step on one device, with the gap before the next.
struct StepPeriod {
  StepId step;
  Interval span;
};

// At ingest. `periods` are in order, and `idle_ps` says how much of a span the device was idle.
void SummariseIdleCauses(const Analysis& analysis, const std::vector<StepPeriod>& periods,
                         absl::FunctionRef<int64_t(Interval)> idle_ps, stored::StepSummary& summary,
                         const Job& job);

// Sets `idle_causes`, from the slowest host of each whole step.
void ReportIdleCauses(const JobSteps& job, v1::GetStepStatsResponse& response);

}  // namespace hangar
