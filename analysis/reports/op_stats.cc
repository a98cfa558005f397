#include "analysis/reports/op_stats.h"

#include "absl/container/inlined_vector.h"
#include "analysis/reports/op_totals.h"
#include "analysis/trace/op_name.h"

namespace hangar {
namespace {

using Request = v1::GetOpStatsRequest;
using RowMessage = v1::GetOpStatsResponse::Row;

string_view FrameworkOpOf(const OpTotal& total) { return ParseOpName(total.op->provenance()).name; }
string_view ScopeOf(const OpTotal& total) { return ParseOpName(total.op->provenance()).scope(); }
std::string SourceLineOf(const OpTotal& total) {
  return total.op->source_file().empty()
             ? ""
             : absl::StrCat(total.op->source_file(), ":", total.op->source_line());
}

struct Group {
  std::string name;
  OpFigures figures;
  absl::InlinedVector<const OpTotal*, 1> members;
  const stored::Kernel* kernel = nullptr;
};

class Grouper {
 public:
  Grouper(const Request& request, size_t op_count)
      : group_by_(request.group_by()),
        filter_(request.filter()),
        filtered_(!request.filter().empty()) {
    groups_.reserve(op_count);
  }

  void Add(const OpTotal& total) {
    const bool matches =
        !filtered_ || filter_.Matches(total.op->name()) || filter_.Matches(total.op->category()) ||
        filter_.Matches(total.op->provenance()) || filter_.Matches(SourceLineOf(total));
    const auto kernel_matches = [&](const OpTotal::Kernel& each) {
      return matches || filter_.Matches(each.kernel->name());
    };
    if (group_by_ == Request::GROUP_BY_KERNEL) {
      for (const OpTotal::Kernel& kernel : total.kernels) {
        if (kernel_matches(kernel)) AddKernel(total, kernel);
      }
    } else if (matches || std::ranges::any_of(total.kernels, kernel_matches)) {
      AddOp(total);
    }
  }

  std::vector<Group> Take() { return std::move(groups_); }

 private:
  void AddOp(const OpTotal& total) {
    const auto add = [&](string_view name, string_view otherwise) {
      Join(name.empty() ? otherwise : name, "", total, total.OwnFigures());
    };
    switch (group_by_) {
      case Request::GROUP_BY_FRAMEWORK_OP: return add(FrameworkOpOf(total), total.op->name());
      case Request::GROUP_BY_CATEGORY: return add(total.op->category(), "unknown");
      case Request::GROUP_BY_SCOPE: return add(ScopeOf(total), "(no scope)");
      case Request::GROUP_BY_SOURCE_LINE: return add(SourceLineOf(total), "(no source line)");
      default: groups_.push_back({total.op->name(), total.figures, {&total}});
    }
  }

  void AddKernel(const OpTotal& total, const OpTotal::Kernel& kernel) {
    OpFigures figures = kernel.figures;
    figures.executions = figures.kernels;
    // Nothing says how an op's cost divides among several kernels.
    if (total.kernels.size() == 1) figures.costs = total.figures.costs;
    Join(kernel.kernel->name(), kernel.kernel->launch().SerializeAsString(), total, figures)
        .kernel = kernel.kernel;
  }

  Group& Join(string_view name, string_view variant, const OpTotal& total,
              const OpFigures& figures) {
    const auto [position, added] =
        positions_.try_emplace(std::pair<std::string, std::string>(name, variant), groups_.size());
    if (added) groups_.push_back({std::string(name)});
    Group& group = groups_[position->second];
    group.figures.Add(figures);
    group.members.push_back(&total);
    return group;
  }

  Request::GroupBy group_by_;
  TextFilter filter_;
  bool filtered_;
  absl::flat_hash_map<std::pair<std::string, std::string>, size_t> positions_;
  std::vector<Group> groups_;
};

double SortValue(const OpFigures& figures, Request::SortBy sort_by) {
  switch (sort_by) {
    case Request::SORT_BY_TIME: return static_cast<double>(figures.time_ps);
    case Request::SORT_BY_OCCURRENCES: return static_cast<double>(figures.executions);
    case Request::SORT_BY_FLOPS: return figures.costs.known ? figures.costs.flops : -1;
    case Request::SORT_BY_BYTES: return figures.costs.known ? figures.costs.bytes : -1;
    case Request::SORT_BY_EXPOSED_TIME:
      return figures.transfers ? static_cast<double>(figures.exposed_ps) : -1;
    case Request::SORT_BY_NAME: return 0;
    default: return static_cast<double>(figures.self_ps);
  }
}

v1::Roofline RooflineOf(const OpFigures::Costs& costs) {
  v1::Roofline roofline;
  const auto time_ps = static_cast<double>(costs.time_ps);
  if (costs.bytes > 0) roofline.set_flops_per_byte(costs.flops / costs.bytes);
  if (time_ps <= 0) return roofline;
  roofline.set_flops_per_second(1e12 * costs.flops / time_ps);
  roofline.set_bytes_per_second(1e12 * costs.bytes / time_ps);
  const auto& ideal_ps = costs.ideal_ps;
  if (const auto& compute_ps = ideal_ps[kCompute])
    roofline.set_flop_utilization(Share(*compute_ps, static_cast<double>(costs.normalized_ps)));
  if (const auto& hbm_ps = ideal_ps[kHbm]) roofline.set_hbm_utilization(*hbm_ps / time_ps);
  const auto* slowest = std::ranges::max_element(ideal_ps);
  if (!ideal_ps[kCompute] || !ideal_ps[kHbm] || !(*slowest > 0)) return roofline;
  roofline.set_bound(slowest == &ideal_ps[kCompute] ? v1::Roofline::BOUND_COMPUTE
                     : slowest == &ideal_ps[kHbm]   ? v1::Roofline::BOUND_HBM
                                                    : v1::Roofline::BOUND_ON_CHIP_MEMORY);
  return roofline;
}

// What all members of a group have, or else an empty value.
template <typename Field>
auto Common(const Group& group, Field field) {
  using Value = std::decay_t<decltype(field(*group.members.front()))>;
  const Value first = field(*group.members.front());
  const bool shared = std::all_of(group.members.begin() + 1, group.members.end(),
                                  [&](const OpTotal* member) { return field(*member) == first; });
  return shared ? first : Value();
}

void FillRow(const Group& group, int64_t op_time_ps, RowMessage& row) {
  row.set_name(group.name);
  if (const auto id = Common(group, [](const OpTotal& each) { return each.program_id; }))
    row.set_program_id(*id);
  row.set_program(std::string(Common(group, [](const OpTotal& each) { return each.program; })));
  row.set_category(Common(group, [](const OpTotal& each) { return each.op->category(); }));
  row.set_scope(std::string(Common(group, ScopeOf)));
  row.set_framework_op(std::string(Common(group, FrameworkOpOf)));
  row.set_source_line(Common(group, SourceLineOf));
  const OpFigures& figures = group.figures;
  row.set_occurrences(figures.executions);
  row.set_time_ps(figures.time_ps);
  row.set_self_time_ps(figures.self_ps);
  row.set_time_fraction(Share(figures.self_ps, op_time_ps));
  if (figures.costs.known) {
    row.set_flops(figures.costs.flops);
    row.set_bf16_flops(figures.costs.used[kCompute]);
    row.set_bytes_accessed(figures.costs.bytes);
    // A container's costs are those of all that it holds, so its own time says nothing of them.
    if (figures.self_ps >= figures.time_ps / 2) *row.mutable_roofline() = RooflineOf(figures.costs);
  }
  if (figures.transfers) {
    row.set_exposed_time_ps(figures.exposed_ps);
    row.set_hidden_time_ps(figures.hidden_ps);
  }
  if (figures.kernels > 0) {
    row.set_kernel_count(figures.kernels);
    row.set_tensor_core_fraction(Share(figures.tensor_core_ps, figures.kernel_ps));
  }
  if (group.kernel != nullptr) *row.mutable_launch() = group.kernel->launch();
}

// The rows of all pages.
struct Ranking {
  Ranking(const CaptureView& capture, const Request& request) {
    OpSelection selection = OpSelection::Of(request);
    selection.kernels = request.group_by() == Request::GROUP_BY_KERNEL || !request.filter().empty();
    totals = OpTotals::Of(capture, selection);
    Grouper grouper(request, totals->ops.size());
    for (const OpTotal& total : totals->ops) grouper.Add(total);
    groups = grouper.Take();
    order.reserve(groups.size());
    for (const Group& group : groups)
      order.emplace_back(-SortValue(group.figures, request.sort_by()), group.name, order.size());
    std::ranges::sort(order);
    if (request.reverse()) std::ranges::reverse(order);
  }

  size_t bytes() const { return totals->bytes() + 2 * groups.size() * sizeof(Group); }

  std::shared_ptr<const OpTotals> totals;
  std::vector<Group> groups;
  std::vector<std::tuple<double, string_view, size_t>> order;
};

}  // namespace

NextPage ReportOpStats(const CaptureView& capture, const Request& request, const Cursor& cursor,
                       v1::GetOpStatsResponse& response) {
  if (!Request::GroupBy_IsValid(request.group_by()))
    Fail(Code::kInvalidArgument, "group_by has no value ", request.group_by());
  if (!Request::SortBy_IsValid(request.sort_by()))
    Fail(Code::kInvalidArgument, "sort_by has no value ", request.sort_by());
  PageBudget budget(request.page_size(), 1000, 20'000);
  const auto ranking =
      capture.Recall(capture.question, [&] { return std::make_shared<Ranking>(capture, request); });
  const OpTotals& totals = *ranking->totals;
  totals.Describe(response);
  for (const v1::OpDevice* device : totals.devices)
    budget.Reserve((*response.add_devices() = *device).ByteSizeLong());
  Diagnose(response, "no_kernels",
           request.group_by() == Request::GROUP_BY_KERNEL && totals.all.kernels == 0 ? 1 : 0,
           "Only GPUs have kernels; group by op to see this capture's work.");

  response.set_row_count(std::ssize(ranking->order));
  for (int64_t index = cursor.index; index < response.row_count(); ++index) {
    if (budget.full()) return Cursor{index};
    RowMessage& row = *response.add_rows();
    FillRow(ranking->groups[std::get<size_t>(ranking->order[index])], totals.all.self_ps, row);
    budget.Count(row);
  }
  return std::nullopt;
}

}  // namespace hangar
