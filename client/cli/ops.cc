#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/op_tables.h"
#include "client/cli/remote_command.h"

namespace hangar {
namespace {

using Stats = v1::GetOpStatsRequest;
using Tree = v1::GetOpProfileRequest;

class Ops : public ReportCommand {
 public:
  void Declare(Arguments& arguments) override {
    ReportCommand::Declare(arguments);
    arguments.Choice(
        "--by", by_,
        {"category", "program", "provenance", "op", "framework-op", "kernel", "scope", "source"},
        "The first three give a tree, and the others a table; by default category, or op for a "
        "table");
    arguments.Texts("--device", devices_,
                    "Only this device, such as /device:GPU:0 or /host:CPU; may be repeated");
    steps_.Declare(arguments);
    arguments.Flag("--exclude-idle", exclude_idle_, "Tree: leave idle time out");
    arguments.Count("--depth", depth_,
                    "Tree: the levels to show, or 0 for all; by default down to the ops");
    arguments.Texts("--path", path_,
                    "Tree: go down into the child with this name; may be repeated");
    arguments.Flag("--table", table_, "Print a table and not a tree; the next four imply it");
    arguments.Flag("--csv", csv_, "Print the table as CSV");
    arguments.Choice("--sort", sort_, NamesOf(orders_), "The table's order; by default self time");
    arguments.Flag("--reverse", reverse_, "Reverse the table's order");
    arguments.Text("--filter", filter_,
                   "Only ops whose name, category, scope, source or kernel contains this");
    DeclareLimit(arguments, 30);
  }

  int Run() override {
    if (csv_ && json()) throw UsageError("choose one of --csv and --json");
    const bool wants_table = table_ || csv_ || reverse_ || !sort_.empty() || !filter_.empty() ||
                             (!by_.empty() && !trees_.contains(by_));
    const bool wants_tree =
        exclude_idle_ || depth_ >= 0 || !path_.empty() || (!by_.empty() && !tables_.contains(by_));
    if (wants_table && wants_tree)
      throw UsageError(
          "some of these options are for the tree and some for the table; see `hangar ops --help`");
    return wants_table ? ShowTable() : ShowTree();
  }

 private:
  template <typename Request>
  Request SelectionRequest() const {
    auto request = NewRequest<Request>();
    request.mutable_devices()->Add(devices_.begin(), devices_.end());
    steps_.Apply(request);
    return request;
  }

  int ShowTree() {
    auto request = SelectionRequest<Tree>();
    request.set_group_by(trees_.at(by_.empty() ? "category" : by_));
    request.set_exclude_idle(exclude_idle_);
    request.mutable_path()->Add(path_.begin(), path_.end());
    // A person gets what fits on a screen or two.
    const int usual_depth = json() ? 0 : request.group_by() == Tree::GROUP_BY_CATEGORY ? 2 : 3;
    request.set_max_depth(depth_ >= 0 ? depth_ : usual_depth);
    request.set_max_children(!has_limit() ? (json() ? 0 : 8) : limit() > 0 ? limit() : INT32_MAX);
    auto response = Ask<v1::GetOpProfileResponse>(request);
    // The printed tree itself shows where it goes on.
    auto& diagnostics = *response.mutable_diagnostics();
    const auto is_pruning = [](const v1::Diagnostic& each) {
      return each.code() == "children_pruned";
    };
    if (!json())
      diagnostics.erase(std::remove_if(diagnostics.begin(), diagnostics.end(), is_pruning),
                        diagnostics.end());
    return Show(response, PrintOpTree);
  }

  int ShowTable() {
    auto request = SelectionRequest<Stats>();
    request.set_group_by(tables_.at(by_.empty() ? "op" : by_));
    if (!sort_.empty()) request.set_sort_by(orders_.at(sort_));
    request.set_reverse(reverse_);
    request.set_filter(ToUtf8(filter_));
    return Show(Ask<v1::GetOpStatsResponse>(request, csv_ && !has_limit() ? 0 : limit()),
                [&](const auto& response) {
                  if (csv_) return PrintOpCsv(response);
                  PrintOpTable(response);
                  PrintRest(response.rows_size(), response.row_count());
                });
  }

  const std::map<std::string, Tree::GroupBy> trees_ = {{"category", Tree::GROUP_BY_CATEGORY},
                                                       {"program", Tree::GROUP_BY_PROGRAM},
                                                       {"provenance", Tree::GROUP_BY_PROVENANCE}};
  const std::map<std::string, Stats::GroupBy> tables_ = {
      {"op", Stats::GROUP_BY_OP},         {"framework-op", Stats::GROUP_BY_FRAMEWORK_OP},
      {"kernel", Stats::GROUP_BY_KERNEL}, {"category", Stats::GROUP_BY_CATEGORY},
      {"scope", Stats::GROUP_BY_SCOPE},   {"source", Stats::GROUP_BY_SOURCE_LINE}};
  const std::map<std::string, Stats::SortBy> orders_ = {
      {"self", Stats::SORT_BY_SELF_TIME},    {"time", Stats::SORT_BY_TIME},
      {"count", Stats::SORT_BY_OCCURRENCES}, {"flops", Stats::SORT_BY_FLOPS},
      {"bytes", Stats::SORT_BY_BYTES},       {"exposed", Stats::SORT_BY_EXPOSED_TIME},
      {"name", Stats::SORT_BY_NAME}};
  std::string by_;
  std::vector<std::string> devices_;
  StepRangeArguments steps_;
  bool exclude_idle_ = false;
  int depth_ = -1;
  std::vector<std::string> path_;
  bool table_ = false;
  bool csv_ = false;
  std::string sort_;
  bool reverse_ = false;
  std::string filter_;
};

}  // namespace

std::unique_ptr<Command> OpsCommand() { return std::make_unique<Ops>(); }

}  // namespace hangar
