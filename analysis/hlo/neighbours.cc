#include "analysis/hlo/neighbours.h"

#include <map>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_replace.h"
#include "analysis/hlo/shape.h"
#include "analysis/trace/text.h"

namespace hangar::hlo {
namespace {

constexpr size_t kMaxNodes = 1000;
constexpr size_t kMaxEdges = 10'000;
constexpr size_t kMaxLabelBytes = 120;

using Visit = absl::FunctionRef<void(const Instruction*)>;

class Walker {
 public:
  Walker(const Instruction& op, bool into_fusions) : op_(op), into_fusions_(into_fusions) {
    Add(&op, 0);
  }

  bool Walk(int radius, v1::Neighbours& out) && {
    // What is in the op is part of it.
    if (const Computation* body = BodyOf(op_)) {
      for (const Instruction& inner : body->instructions) Add(&inner, 0);
    }
    std::vector<const Instruction*> upstream = order_;
    std::vector<const Instruction*> downstream = {&op_};
    for (int distance = 1; distance <= radius && !(upstream.empty() && downstream.empty());
         ++distance) {
      for (const Instruction* each : std::exchange(upstream, {})) {
        ForEachSource(*each, [&](const Instruction* next) {
          if (Add(next, -distance)) upstream.push_back(next);
        });
      }
      for (const Instruction* each : std::exchange(downstream, {})) {
        ForEachTarget(*each, [&](const Instruction* next) {
          if (Add(next, distance)) downstream.push_back(next);
        });
      }
    }
    Write(out);
    return cut_;
  }

 private:
  // Null unless it is a fusion that the walk goes into.
  const Computation* BodyOf(const Instruction& each) const {
    const bool enters = into_fusions_ || &each == &op_ || Holds(each);
    return enters && !each.called.empty() && each.called[0]->fusion == &each ? each.called[0]
                                                                             : nullptr;
  }
  bool Holds(const Instruction& fusion) const { return op_.parent->fusion == &fusion; }

  void ForEachSource(const Instruction& each, Visit visit) const {
    const Instruction* fusion = each.parent->fusion;
    if (const Computation* body = BodyOf(each); body != nullptr && body->root != nullptr)
      return visit(body->root);
    if (fusion != nullptr && each.opcode() == "parameter") {
      const auto number = static_cast<size_t>(each.form->parameter_number());
      if (number < fusion->operands.size()) visit(fusion->operands[number]);
    }
    for (const Instruction* operand : each.operands) visit(operand);
  }

  const std::vector<const Instruction*>& UsersOf(const Instruction& each) {
    const auto [entry, added] = users_.try_emplace(each.parent, each.parent->instructions.size());
    const Instruction* const first = each.parent->instructions.data();
    for (size_t index = 0; added && index < entry->second.size(); ++index) {
      for (const Instruction* operand : first[index].operands) {
        auto& users = entry->second[operand - first];
        if (users.empty() || users.back() != first + index) users.push_back(first + index);
      }
    }
    return entry->second[&each - first];
  }

  void ForEachTarget(const Instruction& each, Visit visit) {
    if (each.parent->fusion != nullptr && each.parent->root == &each) visit(each.parent->fusion);
    for (const Instruction* user : UsersOf(each)) {
      const Computation* body = BodyOf(*user);
      if (body == nullptr) visit(user);
      for (size_t i = 0; body != nullptr && i < body->instructions.size(); ++i) {
        const Instruction& inner = body->instructions[i];
        const auto number = static_cast<size_t>(inner.form->parameter_number());
        if (inner.opcode() == "parameter" && number < user->operands.size() &&
            user->operands[number] == &each)
          visit(&inner);
      }
    }
  }

  bool Add(const Instruction* each, int distance) {
    if (positions_.contains(each)) return false;
    if (order_.size() == kMaxNodes) return !(cut_ = true);
    positions_[each] = static_cast<int>(order_.size());
    order_.push_back(each);
    distances_.push_back(distance);
    return true;
  }

  void Write(v1::Neighbours& out) {
    std::set<std::pair<int, int>> edges;
    for (const Instruction* each : order_) {
      const int position = out.nodes_size();
      v1::Neighbours::Node& node = *out.add_nodes();
      node.set_name(ReplyText(each->name, kMaxLabelBytes));
      node.set_opcode(ReplyText(each->opcode(), 40));
      node.set_shape(ReplyText(ShapeText(each->shape()), kMaxLabelBytes));
      node.set_computation(ReplyText(each->parent->name, kMaxLabelBytes));
      if (each->parent->fusion != nullptr)
        node.set_fusion(ReplyText(each->parent->fusion->name, kMaxLabelBytes));
      node.set_distance(distances_[position]);
      ForEachSource(*each, [&](const Instruction* source) {
        const auto found = positions_.find(source);
        cut_ |= edges.size() == kMaxEdges;
        if (found != positions_.end() && edges.size() < kMaxEdges)
          edges.emplace(found->second, position);
      });
    }
    for (const auto& [from, to] : edges) {
      v1::Neighbours::Edge& edge = *out.add_edges();
      edge.set_from(from);
      edge.set_to(to);
    }
  }

  const Instruction& op_;
  bool into_fusions_;
  absl::flat_hash_map<const Instruction*, int> positions_;
  std::vector<const Instruction*> order_;
  std::vector<int> distances_;
  // By computation and instruction.
  std::map<const Computation*, std::vector<std::vector<const Instruction*>>> users_;
  bool cut_ = false;
};

// For a quoted string of the DOT language, in which entities count too.
std::string Escaped(string_view text) {
  std::string escaped = absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
  std::ranges::replace_if(
      escaped, [](unsigned char c) { return c < ' '; }, ' ');
  return escaped;
}

}  // namespace

bool FindNeighbours(const Instruction& op, int radius, bool into_fusions, v1::Neighbours& out) {
  return Walker(op, into_fusions).Walk(radius, out);
}

void DrawNeighbours(v1::Neighbours& graph, std::string (*time_text)(int64_t)) {
  std::map<std::string, std::string> by_fusion;
  for (int index = 0; index < graph.nodes_size(); ++index) {
    const v1::Neighbours::Node& node = graph.nodes(index);
    absl::StrAppend(&by_fusion[node.fusion()], "  n", index, " [label=\"", Escaped(node.name()),
                    "\\n", Escaped(node.opcode()), " ", Escaped(node.shape()),
                    node.has_time_ps() ? "\\n" + time_text(node.time_ps()) : "", "\"",
                    index == 0 ? ", style=filled, fillcolor=gold" : "", "];\n");
  }
  std::string dot = "digraph neighbours {\n  node [shape=box, fontname=Helvetica];\n";
  int clusters = 0;
  for (const auto& [fusion, nodes] : by_fusion) {
    dot += fusion.empty() ? nodes
                          : absl::StrCat("  subgraph cluster_", clusters++, " {\n  label=\"",
                                         Escaped(fusion), "\";\n", nodes, "  }\n");
  }
  for (const auto& edge : graph.edges())
    absl::StrAppend(&dot, "  n", edge.from(), " -> n", edge.to(), ";\n");
  graph.set_dot(dot + "}\n");
}

}  // namespace hangar::hlo
