// Decodes an HloProto. A model's layers repeat, so instructions share all that they can.
#pragma once

#include <deque>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analysis/trace/job.h"
#include "analysis/trace/records.h"
#include "outside/hlo.pb.h"

namespace hangar::hlo {

struct Computation;

struct Instruction {
  string_view opcode() const { return form->opcode(); }
  const xla::Shape& shape() const { return form->shape(); }
  // An empty shape if there is no such operand.
  const xla::Shape& operand_shape(size_t index) const {
    return index < operands.size() ? operands[index]->shape() : xla::Shape::default_instance();
  }

  string_view name;
  int64_t id = 0;
  // All its fields but those beside this, and a large literal.
  const xla::Instruction* form = nullptr;
  const xla::Metadata* metadata = nullptr;
  std::span<const Instruction* const> operands;
  // Only computations that precede its own, so following them cannot loop.
  absl::InlinedVector<const Computation*, 1> called;
  const Computation* parent = nullptr;
  // Where the entry computation runs it. -1 if it is in another computation.
  int64_t entry_position = -1;
};

struct Computation {
  string_view name;
  int64_t id = 0;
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

// Borrows nothing from the bytes.
struct Module {
  // What some computations point into.
  struct Memory {
    std::shared_ptr<xla::Computation> messages = NewOnArena<xla::Computation>();
    std::pmr::monotonic_buffer_resource plain;
  };

  // False if they are not a whole HloProto. It leaves positions and FLOPs unset.
  bool Decode(string_view bytes, const Job& job);

  // Without the computations.
  std::shared_ptr<xla::Hlo> rest = NewOnArena<xla::Hlo>();
  // Callees come before their callers.
  std::vector<Computation> computations;
  std::deque<Memory> memories;
};

}  // namespace hangar::hlo
