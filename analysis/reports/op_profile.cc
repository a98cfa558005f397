#include "analysis/reports/op_profile.h"

#include "absl/strings/str_join.h"
#include "analysis/passes/op_descriptions.h"
#include "analysis/reports/op_tree.h"

namespace hangar {
namespace {

namespace xprof = tensorflow::profiler::op_profile;
using Kind = OpNode::Kind;
using Request = v1::GetOpProfileRequest;

void FillMetrics(const OpNode& node, int64_t total_ps, xprof::Metrics& metrics) {
  const OpFigures& figures = node.figures;
  const double share = Share(figures.self_ps, total_ps);
  metrics.set_time(share);
  metrics.set_raw_time(static_cast<double>(figures.self_ps));
  metrics.set_normalized_time_ps(static_cast<double>(figures.normalized_ps));
  metrics.set_occurrences(std::min<int64_t>(figures.executions, UINT32_MAX));
  metrics.set_avg_time_ps(node.kind == Kind::kRoot ? 0
                                                   : Share(figures.self_ps, figures.executions));
  const OpFigures::Costs& costs = figures.costs;
  if (!costs.known) return;
  metrics.set_raw_flops(costs.flops);
  metrics.set_bf16_flops(costs.used[kCompute]);
  if (node.kind == Kind::kInstruction) return;
  if (const auto& ideal_ps = costs.ideal_ps[kCompute]) {
    const double utilisation = Share(*ideal_ps, static_cast<double>(figures.normalized_ps));
    metrics.set_flops(std::min(utilisation, 1.0) * share);
    metrics.set_uncapped_flops(utilisation * share);
  }
  for (const Resource memory : {kHbm, kOnChipRead, kOnChipWrite}) {
    metrics.add_raw_bytes_accessed_array(costs.used[memory]);
    if (!costs.ideal_ps[kHbm]) continue;
    metrics.add_bandwidth_utils(std::min(
        1.0, Share(costs.ideal_ps[memory].value_or(0), static_cast<double>(figures.self_ps))));
  }
}

void Fill(const OpNode& node, int64_t total_ps, xprof::Node& out) {
  out.set_name(node.name);
  FillMetrics(node, total_ps, *out.mutable_metrics());
  if (node.kind == Kind::kIdle) out.mutable_xla()->set_category("IDLE");
  if (node.op == nullptr) return;
  xprof::Node::XLAInstruction& xla = *out.mutable_xla();
  xla.set_expression(node.op->expression());
  xla.set_provenance(node.op->provenance());
  xla.set_category(node.op->category());
  xla.set_program_id(node.program_id.value_or(0));
  if (node.op->source_file().empty()) return;
  xla.mutable_source_info()->set_file_name(node.op->source_file());
  xla.mutable_source_info()->set_line_number(node.op->source_line());
  xla.mutable_source_info()->set_stack_frame(node.op->source_stack());
}

xprof::Node& TreeIn(xprof::Profile& profile, Request::GroupBy group_by, bool exclude_idle) {
  switch (group_by) {
    case Request::GROUP_BY_CATEGORY:
      return *(exclude_idle ? profile.mutable_by_category_exclude_idle()
                            : profile.mutable_by_category());
    case Request::GROUP_BY_PROGRAM:
      return *(exclude_idle ? profile.mutable_by_program_exclude_idle()
                            : profile.mutable_by_program());
    case Request::GROUP_BY_PROVENANCE:
      return *(exclude_idle ? profile.mutable_by_provenance_exclude_idle()
                            : profile.mutable_by_provenance());
    default: Fail(Code::kInvalidArgument, "group_by has no value ", group_by);
  }
}

OpNode Descend(OpTree& tree, const Request& request) {
  OpNode node = tree.root();
  for (const std::string& name : request.path()) {
    std::vector<OpNode> children = tree.ChildrenOf(node, SIZE_MAX).costliest;
    const auto child = std::ranges::find_if(children, [&](const OpNode& each) {
      return each.name == name ||
             (each.program_id && name == absl::StrCat(each.name, "@", *each.program_id));
    });
    if (child == children.end()) {
      const auto append = [](std::string* text, const OpNode& each) {
        absl::StrAppend(text, "\"", each.name, "\"");
      };
      Fail(Code::kNotFound, "\"", Shorten(node.name, 200), "\" has no child \"", Shorten(name, 200),
           "\"; it has ",
           children.empty() ? "none" : Shorten(absl::StrJoin(children, ", ", append), 1000));
    }
    node = std::move(*child);
  }
  return node;
}

// Writes a tree level by level, so that it can stop at the last level that fits.
class TreeWriter {
 public:
  TreeWriter(OpTree& tree, const Request& request, v1::GetOpProfileResponse& response)
      : tree_(tree),
        request_(request),
        response_(response),
        total_ps_(tree.root().figures.self_ps) {}

  void Write(OpNode top, xprof::Node& out) {
    Fill(top, total_ps_, out);
    bytes_ = out.ByteSizeLong();
    std::vector<Open> level;
    level.push_back({std::move(top), &out});
    for (int depth = 0; !level.empty(); ++depth) level = WriteChildren(level, depth);
    Diagnose(response_, "children_pruned", pruned_,
             "Nodes show only their costliest children, and `num_children` counts all; raise "
             "`max_children`, or "
             "use `path` and `skip_children`, to see the rest.");
  }

 private:
  struct Open {
    OpNode node;
    xprof::Node* out;
  };

  size_t MostChildren(const OpNode& node) const {
    if (request_.max_children() > 0) return request_.max_children();
    return node.kind < Kind::kCategory ? INT32_MAX : kUsualChildren;
  }

  std::vector<Open> WriteChildren(const std::vector<Open>& level, int depth) {
    const bool wanted = request_.max_depth() == 0 || depth < request_.max_depth();
    std::vector<Open> next;
    int64_t pruned = 0;
    for (const auto& [node, out] : level) {
      size_t index = depth == 0 ? request_.skip_children() : 0;
      auto [count, children] = tree_.ChildrenOf(node, wanted ? index + MostChildren(node) : 0);
      out->set_num_children(static_cast<int>(count));
      if (!wanted) continue;
      for (; index < children.size() && bytes_ < kFullReplyBytes; ++index) {
        xprof::Node& child = *out->add_children();
        Fill(children[index], total_ps_, child);
        bytes_ += child.ByteSizeLong() + 12;
        next.push_back({std::move(children[index]), &child});
      }
      pruned += index < count ? 1 : 0;
    }
    // The top node's children stay, as far as they fit, or nothing could be reached.
    if (wanted && depth > 0 && pruned > 0 && bytes_ >= kFullReplyBytes) {
      for (const Open& each : level) each.out->clear_children();
      Diagnose(response_, "tree_cut", 1,
               absl::StrCat("The tree is too large for one reply, and was cut at depth ", depth,
                            "; ask for a subtree by its `path`."));
      return {};
    }
    pruned_ += pruned;
    return next;
  }

  OpTree& tree_;
  const Request& request_;
  v1::GetOpProfileResponse& response_;
  int64_t total_ps_;
  size_t bytes_ = 0;
  int64_t pruned_ = 0;
};

}  // namespace

void ReportOpProfile(const CaptureView& capture, const Request& request,
                     v1::GetOpProfileResponse& response) {
  if (request.max_depth() < 0 || request.max_children() < 0 || request.skip_children() < 0) {
    Fail(Code::kInvalidArgument, "max_depth, max_children and skip_children cannot be negative");
  }
  const auto group_by = request.group_by() == Request::GROUP_BY_UNSPECIFIED
                            ? Request::GROUP_BY_CATEGORY
                            : request.group_by();
  xprof::Profile& profile = *response.mutable_profile();
  xprof::Node& out = TreeIn(profile, group_by, request.exclude_idle());
  const auto kept = OpTotals::Of(capture, OpSelection::Of(request));
  const OpTotals& totals = *kept;
  totals.Describe(response);
  profile.set_device_type(totals.types.empty() ? "CPU_ONLY" : absl::StrJoin(totals.types, "+"));
  profile.set_agg_dvfs_time_scale_multiplier(Share(totals.all.normalized_ps, totals.all.self_ps));
  OpTree tree(capture, totals, group_by, request.exclude_idle());
  TreeWriter(tree, request, response).Write(Descend(tree, request), out);
}

}  // namespace hangar
