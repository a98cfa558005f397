#include "analysis/reports/idle_causes.h"

#include <map>

#include "absl/strings/match.h"

namespace hangar {
namespace {

constexpr size_t kMaxNameBytes = 200;
constexpr size_t kMostCauses = 5;

// That of the steps' markers or, if there are none, of JAX's calls to compiled functions.
Track DrivingThread(const Analysis& analysis, StepId step, const Job& job) {
  const Trace& trace = analysis.trace;
  if (analysis.steps[step].root != kNoRow) return trace.TrackOf(analysis.steps[step].root);
  const auto is_call = [](string_view name) { return absl::StartsWith(name, "PjitFunction("); };
  const LargeVector<Row> calls = trace.RowsOfTypes(trace.HostTypes(is_call), job);
  return calls.empty() ? Track() : trace.TrackOf(calls[calls.size() / 2]);
}

// The events of one type that begin in a period.
struct Calls {
  Row first = 0;
  int64_t idle_ps = 0;
  // So that a call inside one of its own kind counts once.
  int64_t reached_ps = INT64_MIN;
};

// The outermost and the innermost of those that cover a third of the idle time.
std::vector<Calls> MainCauses(const absl::flat_hash_map<uint32_t, Calls>& by_type,
                              int64_t idle_ps) {
  std::vector<Calls> causes;
  for (const auto& [type, calls] : by_type) {
    if (calls.idle_ps > idle_ps / 3) causes.push_back(calls);
  }
  std::ranges::sort(causes, {},
                    [](const Calls& each) { return std::pair(-each.idle_ps, each.first); });
  if (causes.size() > 2) causes.erase(causes.begin() + 1, causes.end() - 1);
  return causes;
}

}  // namespace

void SummariseIdleCauses(const Analysis& analysis, const std::vector<StepPeriod>& periods,
                         absl::FunctionRef<int64_t(Interval)> idle_ps, stored::StepSummary& summary,
                         const Job& job) {
  if (periods.empty()) return;
  const Interval whole{periods.front().span.start_ps, periods.back().span.end_ps};
  if (idle_ps(whole) < whole.duration_ps() / 10) return;

  const Trace& trace = analysis.trace;
  const Track thread = DrivingThread(analysis, periods[periods.size() / 2].step, job);
  std::vector<StepIdleCause> causes;
  absl::flat_hash_map<uint32_t, int64_t> names;
  absl::flat_hash_map<uint32_t, Calls> by_type;
  Row row = thread.begin;
  for (const auto& [step, period] : periods) {
    by_type.clear();
    for (; row < thread.end && trace.start_ps[row] < period.end_ps; ++row) {
      const bool is_marker = trace.step[row] != 0 && analysis.steps[trace.step[row]].root == row;
      if (is_marker || trace.kind[row].detached != 0 || trace.start_ps[row] < period.start_ps)
        continue;
      Calls& calls = by_type.try_emplace(uint32_t{trace.kind[row].type}, row).first->second;
      const Interval span = trace.span(row).Within({calls.reached_ps, period.end_ps});
      calls.idle_ps += idle_ps(span);
      calls.reached_ps = std::max(calls.reached_ps, span.end_ps);
    }
    for (const Calls& cause : MainCauses(by_type, idle_ps(period))) {
      const auto [name, added] =
          names.try_emplace(uint32_t{trace.kind[cause.first].type}, names.size());
      if (added) summary.add_cause_names(Shorten(trace.type(cause.first).label(), kMaxNameBytes));
      causes.push_back({step, name->second, cause.idle_ps});
    }
  }
  std::ranges::stable_sort(causes, {}, &StepIdleCause::step);
  summary.set_idle_causes(PackRows(causes));
}

void ReportIdleCauses(const JobSteps& job, v1::GetStepStatsResponse& response) {
  std::map<string_view, int64_t> sums;
  for (const size_t index : job.Whole()) {
    const JobStep::Member member = job.steps()[index].slowest;
    const stored::StepSummary& summary = *job.hosts()[member.host].summary;
    const PackedRows<StepIdleCause> causes(summary.idle_causes());
    const int64_t step = job.StepOf(member).step;
    for (size_t row =
             causes.PartitionPoint([&](const StepIdleCause& each) { return each.step < step; });
         row < causes.size() && causes[row].step == step; ++row)
      sums[summary.cause_names(static_cast<int>(causes[row].name))] += causes[row].idle_ps;
  }
  std::vector<std::pair<string_view, int64_t>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& each) { return -each.second; });
  ranked.resize(std::min(ranked.size(), kMostCauses));
  for (const auto& [name, idle_ps] : ranked) {
    v1::IdleCause& cause = *response.add_idle_causes();
    cause.set_name(std::string(name));
    cause.set_idle_ps(idle_ps);
  }
}

}  // namespace hangar
