#include "analysis/hlo/cost.h"

#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "analysis/hlo/category.h"
#include "analysis/hlo/contractions.h"
#include "analysis/hlo/shape.h"

namespace hangar::hlo {
namespace {

// The FLOPs of applying the instruction's computation this many times.
std::optional<double> Applied(const Instruction& instruction, double times) {
  if (instruction.called.empty()) return std::nullopt;
  const std::optional<double> once = instruction.called[0]->flops;
  return once ? std::optional(*once * std::max(times, 0.0)) : std::nullopt;
}

double WindowSize(const Instruction& instruction) {
  double size = 1;
  for (const auto& dimension : instruction.form->window().dimensions())
    size *= static_cast<double>(dimension.size());
  return size;
}

bool OnlyMovesData(string_view opcode) {
  static const absl::flat_hash_set<string_view> opcodes = {"add-dependency",
                                                           "after-all",
                                                           "all-gather",
                                                           "all-gather-start",
                                                           "all-to-all",
                                                           "bitcast",
                                                           "broadcast",
                                                           "collective-broadcast",
                                                           "collective-permute",
                                                           "collective-permute-start",
                                                           "concatenate",
                                                           "copy",
                                                           "copy-start",
                                                           "dynamic-reshape",
                                                           "dynamic-slice",
                                                           "dynamic-update-slice",
                                                           "gather",
                                                           "get-dimension-size",
                                                           "get-tuple-element",
                                                           "infeed",
                                                           "iota",
                                                           "opt-barrier",
                                                           "outfeed",
                                                           "pad",
                                                           "parameter",
                                                           "partition-id",
                                                           "ragged-all-to-all",
                                                           "recv",
                                                           "replica-id",
                                                           "reshape",
                                                           "reverse",
                                                           "rng-bit-generator",
                                                           "rng-get-and-update-state",
                                                           "send",
                                                           "set-dimension-size",
                                                           "slice",
                                                           "transpose",
                                                           "tuple"};
  return opcodes.contains(opcode) || absl::EndsWith(opcode, "-done");
}

std::optional<double> InstructionFlops(const Program& program, const Instruction& instruction) {
  const string_view opcode = instruction.opcode();
  if (OnlyMovesData(opcode)) return 0;
  const double results = ElementCount(FirstArray(instruction.shape()));
  const double inputs = ElementCount(instruction.operand_shape(0));
  if (const Elementwise kind = ElementwiseKind(opcode); kind != Elementwise::kNo) {
    return kind == Elementwise::kArithmetic ? results : 0;
  }
  if (opcode == "fusion" || opcode == "call" || opcode == "async-start")
    return Applied(instruction, 1);
  if (opcode == "dot" || opcode == "scaled-dot") return DotFlops(instruction);
  if (opcode == "convolution") return ConvolutionFlops(instruction);
  if (opcode == "custom-call") return LibraryCallFlops(program, instruction);
  if (opcode == "reduce") return Applied(instruction, inputs - results);
  if (opcode == "map") return Applied(instruction, results);
  if (opcode == "reduce-window")
    return Applied(instruction, results * (WindowSize(instruction) - 1));
  if (opcode == "select-and-scatter") {
    return Applied(instruction,
                   ElementCount(instruction.operand_shape(1)) * WindowSize(instruction));
  }
  if (opcode == "scatter") {
    return Applied(instruction,
                   ElementCount(instruction.operand_shape(instruction.operands.size() - 1)));
  }
  if (opcode == "all-reduce" || opcode == "all-reduce-start" || opcode == "reduce-scatter") {
    return ElementCount(instruction.shape());
  }
  if (opcode == "sort") return inputs * std::ceil(std::log2(std::max(inputs, 1.0)));
  return std::nullopt;
}

// The bytes of an operand that `user` reads. A slice reads only its part, and
// an update in place none of what it updates.
double BytesRead(const Instruction& user, size_t operand) {
  const string_view opcode = user.opcode();
  if (operand == 0 && opcode == "dynamic-update-slice") return 0;
  const bool picks = opcode == "slice" || opcode == "dynamic-slice" || opcode == "gather";
  return ByteSize(operand == 0 && picks ? user.shape() : user.operand_shape(operand));
}

double BytesWritten(const Instruction& instruction) {
  const string_view opcode = instruction.opcode();
  if (opcode == "dynamic-update-slice") return ByteSize(instruction.operand_shape(1));
  // A library call's scratch buffer, and the operand that a start op passes along, are not results.
  const bool has_extras = opcode == "custom-call" || opcode == "copy-start";
  return ByteSize(has_extras ? FirstArray(instruction.shape()) : instruction.shape());
}

double FusionBytes(const Computation& body, const Instruction& root) {
  std::vector<double> read(body.instructions.size());
  for (const Instruction& user : body.instructions) {
    for (size_t operand = 0; operand < user.operands.size(); ++operand) {
      const Instruction* source = user.operands[operand];
      if (source->opcode() == "parameter")
        read[source - body.instructions.data()] += BytesRead(user, operand);
    }
  }
  double bytes = root.opcode() == "tuple" ? 0 : BytesWritten(root);
  if (root.opcode() == "tuple") {
    for (const Instruction* result : root.operands) bytes += BytesWritten(*result);
  }
  for (size_t i = 0; i < read.size(); ++i)
    bytes += std::min(read[i], ByteSize(body.instructions[i].shape()));
  return bytes;
}

double InstructionBytes(const Instruction& instruction) {
  const string_view opcode = instruction.opcode();
  if (!instruction.called.empty() && instruction.called[0]->root != nullptr &&
      (opcode == "fusion" || opcode == "call" || opcode == "async-start")) {
    return FusionBytes(*instruction.called[0], *instruction.called[0]->root);
  }
  if (opcode == "bitcast" || opcode == "tuple" || opcode == "get-tuple-element" ||
      absl::EndsWith(opcode, "-done")) {
    return 0;
  }
  double bytes = BytesWritten(instruction);
  for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
    bytes += BytesRead(instruction, operand);
  return bytes;
}

// A library call's later operands are scales and biases, which say nothing of its precision.
double PrecisionScale(const Instruction& instruction) {
  const size_t operands = instruction.opcode() == "custom-call" ? 1 : instruction.operands.size();
  int widest = 0;
  for (size_t i = 0; i < operands; ++i)
    widest = std::max(widest, ElementBits(instruction.operand_shape(i)));
  return widest == 8 || widest == 4 ? widest / 16.0 : 1;
}

}  // namespace

std::optional<Cost> CostOf(const Program& program, const Instruction& instruction) {
  const std::optional<double> flops = InstructionFlops(program, instruction);
  if (!flops) return std::nullopt;
  const Cost cost{*flops, *flops * PrecisionScale(instruction), InstructionBytes(instruction)};
  return std::isfinite(cost.flops + cost.bytes) ? std::optional(cost) : std::nullopt;
}

std::optional<double> FlopsOf(const Program& program, const Computation& computation) {
  double total = 0;
  for (const Instruction& instruction : computation.instructions) {
    const std::optional<double> flops = InstructionFlops(program, instruction);
    if (!flops) return std::nullopt;
    total += *flops;
  }
  return total;
}

}  // namespace hangar::hlo
