#include "analysis/reports/op_tree.h"

#include "absl/strings/str_split.h"
#include "analysis/passes/op_descriptions.h"
#include "analysis/reports/program_summary.h"

namespace hangar {
namespace {

using Kind = OpNode::Kind;
using Request = v1::GetOpProfileRequest;

// Protobuf parsers refuse messages that nest about 100 deep.
constexpr size_t kMaxScopeDepth = 40;

// The part of an op's provenance at this depth, or nothing.
string_view ScopeAt(const stored::Op& op, size_t depth) {
  if (depth >= kMaxScopeDepth) return {};
  const string_view provenance = op.provenance();
  const string_view path = provenance.substr(0, provenance.find(':', provenance.rfind('/') + 1));
  for (const string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (depth-- == 0) return part;
  }
  return {};
}

// Ops with equal keys share a child of the node.
struct Key {
  Kind kind;
  string_view name;
  std::optional<uint64_t> program_id;
};

Key KeyOf(const OpNode& parent, const OpTotal& total, OpTree::GroupBy group_by) {
  const stored::Op& op = *total.op;
  if (parent.kind == Kind::kDuplicates) return {Kind::kOp, op.name(), total.program_id};
  if (parent.kind == Kind::kCategory) {
    return {Kind::kDuplicates, op.deduplicated_name().empty() ? op.name() : op.deduplicated_name(),
            total.program_id};
  }
  if (parent.kind == Kind::kRoot && group_by != Request::GROUP_BY_CATEGORY)
    return {Kind::kProgram, total.program, total.program_id};
  const string_view scope =
      group_by == Request::GROUP_BY_PROVENANCE ? ScopeAt(op, parent.scope_depth) : "";
  return scope.empty() ? Key{Kind::kCategory, op.category()} : Key{Kind::kScope, scope};
}

OpFigures IdleFigures(int64_t ps) { return {.time_ps = ps, .self_ps = ps, .normalized_ps = ps}; }

// Names a child whose members are known.
void Finish(OpNode& node) {
  if (node.kind == Kind::kProgram) {
    node.name = node.program_id ? absl::StrCat(node.name.empty() ? "program" : node.name, "(",
                                               *node.program_id, ")")
                                : "(no program)";
  }
  if (node.kind != Kind::kDuplicates && node.kind != Kind::kOp) return;
  if (node.members.size() == 1) node.kind = Kind::kOp;
  node.op = std::ranges::max(node.members, {}, [](const OpTotal* member) {
              return member->figures.self_ps;
            })->op;
  node.name = absl::StrCat(node.op->name(), node.kind == Kind::kOp ? "" : " and its duplicate(s)");
}

}  // namespace

OpTree::OpTree(const CaptureView& capture, const OpTotals& totals, GroupBy group_by,
               bool exclude_idle)
    : capture_(capture),
      group_by_(group_by),
      idle_ps_(exclude_idle ? 0 : totals.idle_ps),
      root_{.figures = totals.all} {
  root_.name = group_by == Request::GROUP_BY_CATEGORY  ? "by_category"
               : group_by == Request::GROUP_BY_PROGRAM ? "by_program"
                                                       : "by_provenance";
  root_.figures.Add(IdleFigures(idle_ps_));
  for (const OpTotal& op : totals.ops) root_.members.push_back(&op);
}

OpTree::Children OpTree::ChildrenOf(const OpNode& node, size_t most) {
  const bool is_op = node.kind == Kind::kOp || node.kind == Kind::kInstruction;
  return is_op ? Instructions(node, most) : Group(node, most);
}

OpTree::Children OpTree::Group(const OpNode& node, size_t most) const {
  // Ranked while they are small, so that only those that are shown are built.
  struct Sum {
    Key key;
    size_t position;
    int64_t self_ps = 0;
  };
  std::vector<Sum> sums;
  std::vector<size_t> sum_of_member;
  absl::flat_hash_map<std::tuple<Kind, string_view, std::optional<uint64_t>>, size_t> positions;
  if (node.kind == Kind::kCategory) positions.reserve(node.members.size());
  for (const OpTotal* member : node.members) {
    const Key key = KeyOf(node, *member, group_by_);
    const auto [position, added] =
        positions.try_emplace({key.kind, key.name, key.program_id}, sums.size());
    if (added) sums.push_back({key, sums.size()});
    sums[sum_of_member.emplace_back(position->second)].self_ps += member->figures.self_ps;
  }
  if (node.kind == Kind::kRoot && idle_ps_ > 0)
    sums.push_back({{Kind::kIdle, "IDLE"}, sums.size(), idle_ps_});

  std::vector<OpNode> children(std::min(most, sums.size()));
  std::ranges::partial_sort(sums, sums.begin() + std::ssize(children), {}, [](const Sum& sum) {
    return std::tuple(-sum.self_ps, sum.key.name, sum.position);
  });
  std::vector<OpNode*> child_of_sum(sums.size());
  for (size_t rank = 0; rank < children.size(); ++rank) {
    const Key& key = sums[rank].key;
    children[rank] = {.kind = key.kind,
                      .name = std::string(key.name),
                      .figures = key.kind == Kind::kIdle ? IdleFigures(idle_ps_) : OpFigures(),
                      .program_id = key.program_id,
                      .scope_depth = node.scope_depth + (key.kind == Kind::kScope ? 1 : 0)};
    child_of_sum[sums[rank].position] = &children[rank];
  }
  for (size_t member = 0; member < node.members.size(); ++member) {
    if (OpNode* child = child_of_sum[sum_of_member[member]])
      child->figures.Add(child->members.emplace_back(node.members[member])->OwnFigures());
  }
  for (OpNode& child : children) Finish(child);
  return {sums.size(), std::move(children)};
}

OpTree::Children OpTree::Instructions(const OpNode& node, size_t most) {
  const stored::Op& fusion = *node.op;
  if (most == 0 && fusion.child_count() > 0) return {static_cast<size_t>(fusion.child_count())};
  if (fusion.children().empty() && !fusion.has_unlisted()) return {};
  stored::OpList& list = *lists_->New(lists_->GetArena());
  if (fusion.has_unlisted() && (fusion.children().empty() || most > kUsualChildren)) {
    const ByteRange place{fusion.unlisted().begin(), fusion.unlisted().end()};
    ListFusion(*ParsedProgram::Load(capture_.hosts[node.members.front()->host], place)->program,
               fusion, most, list);
  } else if (!list.ParseFromString(fusion.children())) {
    Fail(Code::kDataLoss, "a stored fusion is damaged; push the capture again");
  }
  std::vector<OpNode> children;
  children.reserve(list.ops_size());
  // An instruction runs whenever its fusion does, so its costs are totals too.
  const auto executions = static_cast<double>(node.figures.executions);
  for (const stored::Op& op : list.ops()) {
    OpNode& child = children.emplace_back(OpNode{
        .kind = Kind::kInstruction, .name = op.name(), .op = &op, .program_id = node.program_id});
    child.figures.executions = node.figures.executions;
    child.figures.costs = {.known = op.has_cost(), .flops = op.cost().flops() * executions};
    child.figures.costs.used[kCompute] = op.cost().bf16_flops() * executions;
  }
  std::ranges::stable_sort(children, std::greater(),
                           [](const OpNode& child) { return child.figures.costs.flops; });
  children.resize(std::min(most, children.size()));
  return {static_cast<size_t>(std::max(fusion.child_count(), list.ops_size())),
          std::move(children)};
}

}  // namespace hangar
