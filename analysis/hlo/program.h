// A compiled XLA program, with its ids resolved.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "analysis/trace/error.h"
#include "analysis/trace/records.h"
#include "outside/hlo.pb.h"

namespace hangar::hlo {

struct Computation;

struct Instruction {
  const xla::Instruction* proto = nullptr;
  absl::InlinedVector<const Instruction*, 2> operands;
  // Only computations that precede its own, so following them cannot loop.
  absl::InlinedVector<const Computation*, 1> called;
  // Where the entry computation runs it. -1 if it is in another computation.
  int64_t entry_position = -1;
  const Computation* parent = nullptr;
  absl::InlinedVector<const Instruction*, 2> users;

  string_view name() const { return proto->name(); }
  string_view opcode() const { return proto->opcode(); }
  const xla::Shape& shape() const { return proto->shape(); }
  // An empty shape if there is no such operand.
  const xla::Shape& operand_shape(size_t index) const {
    return index < operands.size() ? operands[index]->shape() : xla::Shape::default_instance();
  }
};

struct Computation {
  const xla::Computation* proto = nullptr;
  std::vector<Instruction> instructions;
  // May be null.
  const Instruction* root = nullptr;
  // The fusion that it is the body of. May be null.
  const Instruction* fusion = nullptr;
  // The instructions of all computations before it.
  int64_t first_position = 0;
  // The FLOPs of one run, if those of all its instructions are known.
  std::optional<double> flops;
};

struct SourceLine {
  string_view file;
  int line = 0;

  // "file:line", or nothing.
  std::string ToString() const { return file.empty() ? "" : absl::StrCat(file, ":", line); }
};

// Immutable, and so thread-safe.
class Program {
 public:
  // Null if `bytes` are not a whole HloProto.
  static std::unique_ptr<Program> Parse(string_view bytes);

  string_view name() const { return module_->name(); }
  // Callees come before their callers.
  const std::vector<Computation>& computations() const { return computations_; }
  bool IsEntry(const Computation& computation) const {
    return computation.proto->id() == module_->entry_computation_id();
  }
  int64_t instruction_count() const { return instruction_count_; }
  const xla::BufferAssignment& buffer_assignment() const { return hlo_->buffer_assignment(); }
  // About how much memory it takes.
  size_t memory_bytes() const {
    return hlo_->GetArena()->SpaceAllocated() + 400 * instruction_count_;
  }

  // Null if there is none.
  const Instruction* Find(string_view name) const;
  const Instruction* FindById(int64_t id) const;
  // The fusion that XLA named this kernel after, or null.
  const Instruction* FindByKernel(string_view kernel_name) const;

  // Where the user's code made the instruction. The file is empty if unknown.
  SourceLine SourceOf(const Instruction& instruction) const;
  string_view BackendConfig(const Instruction& instruction) const;

 private:
  bool Index();
  void NumberEntry(Computation& entry) const;

  std::shared_ptr<xla::Hlo> hlo_ = NewOnArena<xla::Hlo>();
  const xla::Module* module_ = nullptr;
  int64_t instruction_count_ = 0;
  absl::flat_hash_map<int64_t, const Instruction*> by_id_;
  std::vector<Computation> computations_;
  absl::flat_hash_map<string_view, const Instruction*> by_name_;
  absl::flat_hash_map<std::string, const Instruction*> by_kernel_;
};

}  // namespace hangar::hlo
