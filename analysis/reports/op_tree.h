// The op trees. A node's children are worked out only when asked for, so a tree
// costs what is shown of it.
#pragma once

#include "analysis/reports/op_totals.h"

namespace hangar {

struct OpNode {
  enum class Kind : uint8_t {
    kRoot,
    kProgram,
    kScope,
    kCategory,
    kDuplicates,
    kOp,
    kInstruction,
    kIdle
  };

  Kind kind = Kind::kRoot;
  std::string name;
  OpFigures figures;
  // The ops beneath it, or the op that it is or belongs to.
  std::vector<const OpTotal*> members;
  // What it shows: an op, an instruction, or the longest of some duplicates.
  const stored::Op* op = nullptr;
  std::optional<uint64_t> program_id;
  // How many name scopes lead to it.
  size_t scope_depth = 0;
};

class OpTree {
 public:
  using GroupBy = v1::GetOpProfileRequest::GroupBy;

  // Borrows the first two.
  OpTree(const CaptureView& capture, const OpTotals& totals, GroupBy group_by, bool exclude_idle);

  const OpNode& root() const { return root_; }
  struct Children {
    size_t count = 0;
    // Costliest first. They are valid while the tree is.
    std::vector<OpNode> costliest;
  };
  Children ChildrenOf(const OpNode& node, size_t most);

 private:
  Children Group(const OpNode& node, size_t most) const;
  Children Instructions(const OpNode& node, size_t most);

  const CaptureView& capture_;
  GroupBy group_by_;
  int64_t idle_ps_;
  OpNode root_;
  std::shared_ptr<stored::OpList> lists_ = NewOnArena<stored::OpList>();
};

}  // namespace hangar
