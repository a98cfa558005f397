#include "analysis/hlo/category.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace hangar::hlo {

Elementwise ElementwiseKind(string_view opcode) {
  static const auto kinds = [] {
    absl::flat_hash_map<string_view, Elementwise> all;
    for (const string_view name : {"abs",
                                   "add",
                                   "and",
                                   "bitcast-convert",
                                   "ceil",
                                   "clamp",
                                   "compare",
                                   "complex",
                                   "convert",
                                   "count-leading-zeros",
                                   "divide",
                                   "floor",
                                   "imag",
                                   "is-finite",
                                   "maximum",
                                   "minimum",
                                   "multiply",
                                   "negate",
                                   "not",
                                   "or",
                                   "popcnt",
                                   "real",
                                   "reduce-precision",
                                   "remainder",
                                   "round-nearest-afz",
                                   "round-nearest-even",
                                   "select",
                                   "shift-left",
                                   "shift-right-arithmetic",
                                   "shift-right-logical",
                                   "sign",
                                   "stochastic-convert",
                                   "subtract",
                                   "xor"}) {
      all[name] = Elementwise::kArithmetic;
    }
    for (const string_view name : {"acos",
                                   "acosh",
                                   "asin",
                                   "asinh",
                                   "atan2",
                                   "atanh",
                                   "cbrt",
                                   "constant",
                                   "cosh",
                                   "cosine",
                                   "erf",
                                   "exponential",
                                   "exponential-minus-one",
                                   "log",
                                   "log-plus-one",
                                   "logistic",
                                   "power",
                                   "rng",
                                   "rsqrt",
                                   "sine",
                                   "sinh",
                                   "sqrt",
                                   "tan",
                                   "tanh"}) {
      all[name] = Elementwise::kUncounted;
    }
    return all;
  }();
  const auto found = kinds.find(opcode);
  return found == kinds.end() ? Elementwise::kNo : found->second;
}

bool IsControlFlow(string_view opcode) {
  return opcode == "while" || opcode == "call" || opcode == "conditional";
}

std::string CategoryOf(const Instruction& instruction) {
  const string_view opcode = instruction.opcode();
  if (opcode == "fusion") {
    return absl::AsciiStrToLower(absl::StripPrefix(instruction.form->fusion_kind(), "k")) +
           " fusion";
  }
  if (opcode == "convolution") {
    const auto& window = instruction.form->window().dimensions();
    const bool base =
        std::ranges::any_of(window, [](auto& each) { return each.base_dilation() > 1; });
    const bool kernel =
        std::ranges::any_of(window, [](auto& each) { return each.window_dilation() > 1; });
    return absl::StrCat(opcode, base ? " base-dilated" : "", kernel ? " window-dilated" : "");
  }
  if (opcode == "transpose" || opcode == "copy" || opcode == "reshape" ||
      opcode == "dynamic-reshape") {
    return "data formatting";
  }
  // An asynchronous wrapper is known by what it wraps, as in "reduce-scatter-start".
  if (absl::StartsWith(opcode, "async-") && !instruction.called.empty() &&
      instruction.called[0]->root != nullptr) {
    return absl::StrCat(instruction.called[0]->root->opcode(), absl::StripPrefix(opcode, "async"));
  }
  return ElementwiseKind(opcode) == Elementwise::kNo ? std::string(opcode)
                                                     : "non-fusion elementwise";
}

}  // namespace hangar::hlo
