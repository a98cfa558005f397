// A compiled XLA program, with its ids resolved.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "analysis/hlo/module.h"

namespace hangar::hlo {

struct SourceLine {
  string_view file;
  int line = 0;

  // "file:line", or nothing.
  std::string ToString() const { return file.empty() ? "" : absl::StrCat(file, ":", line); }
};

// Immutable, and so thread-safe.
class Program {
 public:
  // Null if `bytes` are not a whole HloProto. `place` is where they lie in the plain XSpace.
  static std::unique_ptr<Program> Parse(string_view bytes, ByteRange place, const Job& job);

  ByteRange place() const { return place_; }
  string_view name() const { return header().name(); }
  // Callees come before their callers.
  const std::vector<Computation>& computations() const { return module_.computations; }
  bool IsEntry(const Computation& computation) const {
    return computation.id == header().entry_computation_id();
  }
  int64_t instruction_count() const { return instruction_count_; }
  const xla::BufferAssignment& buffer_assignment() const {
    return module_.rest->buffer_assignment();
  }
  // About how much memory it takes.
  size_t memory_bytes() const { return 2 * (place_.end - place_.begin) + 100 * instruction_count_; }

  // Positions count through all computations, from 0 to instruction_count().
  const Instruction& At(int64_t position) const;
  static int64_t PositionOf(const Instruction& each) {
    return each.parent->first_position + (&each - each.parent->instructions.data());
  }
  // Null if there is none.
  const Instruction* Find(string_view name) const;
  // Only one outside fusions, as all that have a buffer are.
  const Instruction* FindById(int64_t id) const;
  // The fusion that XLA named this kernel after, or null.
  const Instruction* FindByKernel(string_view kernel_name) const;

  // Where the user's code made the instruction. The file is empty if unknown.
  SourceLine SourceOf(const Instruction& instruction) const;
  string_view BackendConfig(const Instruction& instruction) const;

 private:
  using ByName = absl::flat_hash_map<string_view, const Instruction*>;

  const xla::Module& header() const { return module_.rest->module(); }
  void Index();
  void NumberEntry(Computation& entry) const;

  Module module_;
  ByteRange place_;
  int64_t instruction_count_ = 0;
  // Nearly all instructions are inside fusions, and few of those are ever looked for.
  mutable std::once_flag fused_indexed_;
  mutable ByName fused_by_name_;
  ByName by_name_;
  absl::flat_hash_map<int64_t, const Instruction*> by_id_;
  absl::flat_hash_map<std::string, const Instruction*> by_kernel_;
};

}  // namespace hangar::hlo
