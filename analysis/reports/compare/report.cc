#include "analysis/reports/compare/report.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "analysis/reports/compare/matching.h"
#include "analysis/reports/figures.h"

namespace hangar {
namespace {

using Changes = std::vector<v1::Change>;
// The baseline's and the candidate's.
using Pair = std::array<Series, 2>;

constexpr size_t kLeastSteps = 3;
constexpr size_t kMaxLabelBytes = 250;

double Median(Series values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// A standard deviation that a few slow steps do not move.
double Deviation(Series values) {
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  return 1.4826 * Median(std::move(values));
}

// Three standard errors of the medians' difference. Steps drift together, so more
// of them never bring it below the steps' own deviation, or 1%.
double Noise(const Pair& pair) {
  double variance = 0;
  double largest = 0.01 * Median(pair[0]);
  for (const Series& series : pair) {
    const double deviation = Deviation(series);
    variance +=
        std::pow(1.2533 * deviation, 2) / static_cast<double>(std::max<size_t>(1, series.size()));
    largest = std::max(largest, deviation);
  }
  return std::max(largest, 3 * std::sqrt(variance));
}

v1::Change ChangeOf(string_view name, string_view scope, string_view kind, const Pair& pair) {
  v1::Change change;
  change.set_name(Shorten(name, kMaxLabelBytes));
  change.set_scope(Shorten(scope, kMaxLabelBytes));
  change.set_kind(Shorten(kind, 100));
  change.set_baseline_ps(std::llround(Median(pair[0])));
  change.set_candidate_ps(std::llround(Median(pair[1])));
  change.set_delta_ps(change.candidate_ps() - change.baseline_ps());
  change.set_significant(std::abs(static_cast<double>(change.delta_ps())) > Noise(pair));
  return change;
}

void Add(const Series& more, Series& sum) {
  sum.resize(more.size());
  for (size_t step = 0; step < more.size(); ++step) sum[step] += more[step];
}

class Comparison {
 public:
  Comparison(const StepSamples& baseline, const StepSamples& candidate,
             v1::CompareCapturesResponse& response)
      : sides_{&baseline, &candidate}, response_(response) {}

  void Report(size_t most) {
    response_.set_baseline_step_count(std::ssize(sides_[0]->durations_ps));
    response_.set_candidate_step_count(std::ssize(sides_[1]->durations_ps));
    if (sides_[0]->durations_ps.empty() || sides_[1]->durations_ps.empty()) {
      return Conclude(v1::VERDICT_INCONCLUSIVE,
                      sides_[0]->durations_ps.empty() ? "The baseline" : "The candidate",
                      " has no steps; mark them with jax.profiler.StepTraceAnnotation or "
                      "tf.profiler.experimental.Trace.");
    }
    CompareOps();
    Changes parts;
    for (const string_view name :
         {"compute", "exposed communication", "copies", "waiting for input", "idle"}) {
      parts.push_back(
          ChangeOf(name, "", "part of a step",
                   {sides_[0]->parts_ps[parts.size()], sides_[1]->parts_ps[parts.size()]}));
    }
    input_delta_ps_ = parts[stored::INPUT_WAIT].delta_ps();
    CompareStages(parts[stored::INPUT_WAIT].significant());
    Judge();
    Rank(std::move(changes_), most, *response_.mutable_changes());
    Rank(Totals(scopes_, "scope"), most, *response_.mutable_scopes());
    Rank(Totals(categories_, "category"), most, *response_.mutable_categories());
    Rank(std::move(parts), most, *response_.mutable_step_parts());
    Diagnose(response_, "changes_left_out", left_out_,
             "Only the largest changes are listed; raise `max_changes` (--limit) to see more.");
  }

 private:
  void CompareOps() {
    for (const OpMatch& match : MatchOps(*sides_[0], *sides_[1])) {
      Pair sums;
      std::array<const stored::Op*, 2> leaders{};
      for (const size_t side : {0, 1}) {
        double most_ps = -1;
        for (const StepSamples::Op* each : match.sides[side]) {
          Add(each->time_ps, sums[side]);
          const std::string layer = LayerOf(*each->op);
          Add(each->time_ps, scopes_[layer.empty() ? "(no scope)" : layer][side]);
          Add(each->time_ps, categories_[each->op->category()][side]);
          if (const double time_ps = Median(each->time_ps); time_ps > most_ps) {
            most_ps = time_ps;
            leaders[side] = each->op;
          }
        }
      }
      const stored::Op& op = *leaders[leaders[1] != nullptr ? 1 : 0];
      const size_t others = match.sides[leaders[1] != nullptr ? 1 : 0].size() - 1;
      v1::Change& change = changes_.emplace_back(
          ChangeOf(others == 0 ? op.name() : absl::StrCat(op.name(), " and ", others, " like it"),
                   LayerOf(op), op.category(), sums));
      if (leaders[0] != nullptr && leaders[0]->name() != op.name() && others == 0) {
        change.set_baseline_name(Shorten(leaders[0]->name(), kMaxLabelBytes));
      }
      same_programs_ &= match.exact || change.baseline_ps() + change.candidate_ps() == 0;
      if (change.baseline_ps() > 0)
        ratios_.emplace_back(Share(change.candidate_ps(), change.baseline_ps()),
                             change.baseline_ps());
    }
  }

  // Stages have one figure for all steps, so the wait as a whole says whether they count.
  void CompareStages(bool wait_changed) {
    std::map<std::string, std::pair<std::string, Pair>> stages;
    for (const size_t side : {0, 1}) {
      for (const auto& [long_name, stage] : sides_[side]->stages) {
        stages[long_name].first = stage.name;
        stages[long_name].second[side] = {stage.blocking_ps};
      }
    }
    for (const auto& [long_name, stage] : stages) {
      v1::Change& change =
          changes_.emplace_back(ChangeOf(stage.first, long_name, "input stage", stage.second));
      change.set_significant(wait_changed &&
                             std::abs(change.delta_ps()) > std::abs(input_delta_ps_) / 10);
    }
  }

  static Changes Totals(const std::map<std::string, Pair>& totals, string_view kind) {
    Changes changes;
    for (const auto& [name, pair] : totals)
      changes.push_back(ChangeOf(name, kind == "scope" ? name : "", kind, pair));
    return changes;
  }

  // Whether the same ops changed in step time's direction, most of them by a good part of that
  // change.
  bool OpsChangedAlike(double fraction) const {
    int64_t total_ps = 0;
    int64_t alike_ps = 0;
    int alike_count = 0;
    for (const auto& [ratio, baseline_ps] : ratios_) {
      total_ps += baseline_ps;
      if ((ratio - 1) / fraction < 0.2) continue;
      alike_ps += baseline_ps;
      ++alike_count;
    }
    return same_programs_ && alike_count > 1 && 2 * alike_count >= std::ssize(ratios_) &&
           Share(alike_ps, total_ps) > 0.5;
  }

  void Judge() {
    const bool by_period =
        std::min(sides_[0]->periods_ps.size(), sides_[1]->periods_ps.size()) >= kLeastSteps;
    const Pair steps = by_period ? Pair{sides_[0]->periods_ps, sides_[1]->periods_ps}
                                 : Pair{sides_[0]->durations_ps, sides_[1]->durations_ps};
    const v1::Change step = ChangeOf("", "", "", steps);
    const double fraction = Share(step.delta_ps(), step.baseline_ps());
    response_.set_baseline_step_ps(step.baseline_ps());
    response_.set_candidate_step_ps(step.candidate_ps());
    response_.set_change_fraction(fraction);
    response_.set_noise_ps(std::llround(Noise(steps)));
    const std::string evidence =
        absl::StrCat("A step went from ", FormatDuration(step.baseline_ps()), " to ",
                     FormatDuration(step.candidate_ps()), " (", fraction < 0 ? "" : "+",
                     FormatPercent(fraction), ")");
    const auto hardware = [&](size_t side) {
      return absl::StrJoin(sides_[side]->hardware, ", ", absl::PairFormatter(" x "));
    };
    if (hardware(0) != hardware(1) && !hardware(0).empty() && !hardware(1).empty()) {
      return Conclude(v1::VERDICT_INCONCLUSIVE, evidence,
                      ", but on other hardware: ", Shorten(hardware(0), 500), " against ",
                      Shorten(hardware(1), 500), ".");
    }
    if (std::min(steps[0].size(), steps[1].size()) < kLeastSteps) {
      return Conclude(v1::VERDICT_INCONCLUSIVE, evidence,
                      ", but there are too few steps to tell the noise; profile at least ",
                      kLeastSteps, " whole ones.");
    }
    if (!step.significant()) {
      return Conclude(v1::VERDICT_NO_CHANGE, evidence, ", which is within the noise of ",
                      FormatDuration(response_.noise_ps()), ".");
    }
    if (OpsChangedAlike(fraction) &&
        Share(std::abs(input_delta_ps_), std::abs(step.delta_ps())) < 0.5) {
      return Conclude(v1::VERDICT_INCONCLUSIVE, evidence,
                      ", but the programs are the same and their ops are ",
                      fraction > 0 ? "slower" : "faster",
                      " alike, which points at the machine; profile both again on a quiet one.");
    }
    Conclude(fraction > 0 ? v1::VERDICT_REGRESSION : v1::VERDICT_IMPROVEMENT, evidence,
             ", against a noise of ", FormatDuration(response_.noise_ps()), ".");
  }

  template <typename... Parts>
  void Conclude(v1::Verdict verdict, const Parts&... reason) {
    response_.set_verdict(verdict);
    response_.set_reason(absl::StrCat(reason...));
  }

  void Rank(Changes changes, size_t most, google::protobuf::RepeatedPtrField<v1::Change>& out) {
    const int64_t sign = response_.verdict() == v1::VERDICT_IMPROVEMENT ? 1 : -1;
    std::erase_if(changes, [](const v1::Change& each) {
      return each.baseline_ps() + each.candidate_ps() == 0;
    });
    // The cut keeps the largest changes either way.
    std::ranges::stable_sort(changes, {},
                             [](const v1::Change& each) { return -std::abs(each.delta_ps()); });
    left_out_ += std::max<int64_t>(0, std::ssize(changes) - static_cast<int64_t>(most));
    changes.resize(std::min(most, changes.size()));
    std::ranges::stable_sort(changes, {},
                             [&](const v1::Change& each) { return sign * each.delta_ps(); });
    out.Add(changes.begin(), changes.end());
  }

  std::array<const StepSamples*, 2> sides_;
  v1::CompareCapturesResponse& response_;
  Changes changes_;
  std::map<std::string, Pair> scopes_;
  std::map<std::string, Pair> categories_;
  bool same_programs_ = true;
  // For each op of the baseline: the candidate's time over its own, and its own.
  std::vector<std::pair<double, int64_t>> ratios_;
  int64_t input_delta_ps_ = 0;
  int64_t left_out_ = 0;
};

}  // namespace

void ReportComparison(const CaptureView& baseline, const CaptureView& candidate,
                      const v1::CompareCapturesRequest& request,
                      v1::CompareCapturesResponse& response, const Job& job) {
  if (request.max_changes() < 0) Fail(Code::kInvalidArgument, "max_changes cannot be negative");
  const StepRange range = StepRange::Of(request).value_or(StepRange());
  std::array<std::optional<StepSamples>, 2> samples;
  job.ForEach(2,
              [&](size_t side) { samples[side].emplace(side == 0 ? baseline : candidate, range); });
  Comparison(*samples[0], *samples[1], response)
      .Report(PageBudget(request.max_changes(), 100, 1000).rows());
}

}  // namespace hangar
