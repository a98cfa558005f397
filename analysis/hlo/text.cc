#include "analysis/hlo/text.h"

#include <fmt/core.h>

#include <bit>

#include "absl/strings/str_join.h"
#include "analysis/hlo/shape.h"
#include "analysis/trace/text.h"

namespace hangar::hlo {
namespace {

using Integers = google::protobuf::RepeatedField<int64_t>;
using WindowDimension = xla::Window::Dimension;

void AppendList(string_view name, const Integers& values, std::string& out) {
  if (!values.empty()) absl::StrAppend(&out, ", ", name, "={", absl::StrJoin(values, ","), "}");
}

void AppendWindow(const xla::Window& window, std::string& out) {
  std::vector<std::string> fields;
  const auto add = [&](string_view name, string_view usual, auto text_of) {
    std::vector<std::string> values;
    for (const WindowDimension& dimension : window.dimensions())
      values.push_back(text_of(dimension));
    if (std::ranges::all_of(values, [&](const std::string& value) { return value == usual; }))
      return;
    fields.push_back(absl::StrCat(name, "=", absl::StrJoin(values, "x")));
  };
  add("size", "", [](auto& each) { return absl::StrCat(each.size()); });
  add("stride", "1", [](auto& each) { return absl::StrCat(each.stride()); });
  add("pad", "0_0",
      [](auto& each) { return absl::StrCat(each.padding_low(), "_", each.padding_high()); });
  add("lhs_dilate", "1", [](auto& each) { return absl::StrCat(each.base_dilation()); });
  add("rhs_dilate", "1", [](auto& each) { return absl::StrCat(each.window_dilation()); });
  if (!fields.empty()) absl::StrAppend(&out, ", window={", absl::StrJoin(fields, " "), "}");
}

// Such as "b01f": a letter at each of two dimensions, and digits at the spatial ones.
std::string DimensionLabels(string_view letters, int64_t first, int64_t second,
                            const Integers& spatial) {
  std::string labels(spatial.size() + 2, '?');
  const auto put = [&](int64_t dimension, char label) {
    if (static_cast<size_t>(dimension) < labels.size()) labels[dimension] = label;
  };
  put(first, letters[0]);
  put(second, letters[1]);
  for (int i = 0; i < spatial.size(); ++i) put(spatial[i], static_cast<char>('0' + i % 10));
  return labels;
}

void AppendConvolution(const xla::Instruction& proto, std::string& out) {
  const xla::ConvolutionDimensions& roles = proto.convolution_dimensions();
  absl::StrAppend(
      &out, ", dim_labels=",
      DimensionLabels("bf", roles.input_batch(), roles.input_feature(), roles.input_spatial()), "_",
      DimensionLabels("io", roles.kernel_input_feature(), roles.kernel_output_feature(),
                      roles.kernel_spatial()),
      "->",
      DimensionLabels("bf", roles.output_batch(), roles.output_feature(), roles.output_spatial()));
  if (proto.feature_group_count() > 1)
    absl::StrAppend(&out, ", feature_group_count=", proto.feature_group_count());
  if (proto.batch_group_count() > 1)
    absl::StrAppend(&out, ", batch_group_count=", proto.batch_group_count());
}

void AppendCalls(const Instruction& instruction, std::string& out) {
  const auto& called = instruction.called;
  const string_view opcode = instruction.opcode();
  const auto name = [](std::string* text, const Computation* each) {
    absl::StrAppend(text, "%", each->name);
  };
  const std::string names = absl::StrJoin(called, ", ", name);
  if (opcode == "while" && called.size() == 2) {
    absl::StrAppend(&out, ", condition=%", called[1]->name, ", body=%", called[0]->name);
  } else if (opcode == "conditional") {
    absl::StrAppend(&out, ", branch_computations={", names, "}");
  } else if (called.size() == 1 && opcode != "custom-call") {
    absl::StrAppend(
        &out, opcode == "fusion" || opcode == "async-start" ? ", calls=" : ", to_apply=", names);
  } else if (!called.empty()) {
    absl::StrAppend(&out, ", called_computations={", names, "}");
  }
}

void AppendAttributes(const xla::Instruction& proto, std::string& out) {
  if (proto.opcode() == "get-tuple-element") absl::StrAppend(&out, ", index=", proto.tuple_index());
  if (proto.channel_id() != 0) absl::StrAppend(&out, ", channel_id=", proto.channel_id());
  AppendList("dimensions", proto.dimensions(), out);
  AppendList("dynamic_slice_sizes", proto.dynamic_slice_sizes(), out);
  if (!proto.slice_dimensions().empty()) {
    const auto range = [](std::string* text, const xla::Instruction::Slice& each) {
      absl::StrAppend(text, "[", each.start(), ":", each.limit(),
                      each.stride() > 1 ? absl::StrCat(":", each.stride()) : "", "]");
    };
    absl::StrAppend(&out, ", slice={", absl::StrJoin(proto.slice_dimensions(), ", ", range), "}");
  }
  AppendWindow(proto.window(), out);
  if (proto.has_convolution_dimensions()) AppendConvolution(proto, out);
  AppendList("lhs_batch_dims", proto.dot_dimensions().lhs_batch(), out);
  AppendList("lhs_contracting_dims", proto.dot_dimensions().lhs_contracting(), out);
  AppendList("rhs_batch_dims", proto.dot_dimensions().rhs_batch(), out);
  AppendList("rhs_contracting_dims", proto.dot_dimensions().rhs_contracting(), out);
  if (!proto.comparison_direction().empty())
    absl::StrAppend(&out, ", direction=", proto.comparison_direction());
  if (!proto.custom_call_target().empty())
    absl::StrAppend(&out, ", custom_call_target=\"", proto.custom_call_target(), "\"");
  if (!proto.fusion_kind().empty()) absl::StrAppend(&out, ", kind=", proto.fusion_kind());
}

std::string ConstantText(const xla::Instruction& proto) {
  xla::Literal literal;
  const bool scalar = proto.shape().dimensions().empty() && proto.shape().tuple_shapes().empty();
  if (!scalar || !literal.ParseFromString(proto.literal())) return "{...}";
  if (!literal.preds().empty()) return literal.preds(0) ? "true" : "false";
  if (literal.bf16s().size() == 2) {
    const auto byte = [&](int i) { return uint32_t{static_cast<uint8_t>(literal.bf16s()[i])}; };
    literal.add_f32s(std::bit_cast<float>(byte(1) << 24 | byte(0) << 16));
  }
  std::string text;
  const auto add = [&](const auto& values) {
    text += values.empty() ? "" : fmt::format("{}", values[0]);
  };
  add(literal.s32s());
  add(literal.s64s());
  add(literal.u32s());
  add(literal.u64s());
  add(literal.f32s());
  add(literal.f64s());
  return text.empty() ? "{...}" : text;
}

}  // namespace

std::string ComputationHeader(const Program& program, const Computation& computation) {
  std::vector<const Instruction*> parameters;
  for (const Instruction& each : computation.instructions) {
    if (each.opcode() == "parameter") parameters.push_back(&each);
  }
  std::ranges::stable_sort(parameters, {},
                           [](const Instruction* each) { return each->form->parameter_number(); });
  std::string text =
      absl::StrCat(program.IsEntry(computation) ? "ENTRY %" : "%", computation.name, " (");
  for (size_t i = 0; i < parameters.size() && text.size() <= kMaxTextBytes; ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ", parameters[i]->name, ": ",
                    ShapeText(parameters[i]->shape()));
  }
  return absl::StrCat(text, ") -> ",
                      computation.root == nullptr ? "()" : ShapeText(computation.root->shape()));
}

std::string InstructionText(const Instruction& instruction, Operands operands) {
  std::string text = absl::StrCat("%", instruction.name, " = ");
  AppendShape(instruction.shape(), text);
  absl::StrAppend(&text, " ", instruction.opcode(), "(");
  if (instruction.opcode() == "parameter")
    absl::StrAppend(&text, instruction.form->parameter_number());
  if (instruction.opcode() == "constant") text += ConstantText(*instruction.form);
  // Many operands of one huge shape would otherwise multiply the text.
  for (size_t i = 0; i < instruction.operands.size() && text.size() <= kMaxTextBytes; ++i) {
    text += Separator(i);
    if (operands == Operands::kWithShapes)
      absl::StrAppend(&text, ShapeText(instruction.operand_shape(i)), " ");
    absl::StrAppend(&text, "%", instruction.operands[i]->name);
  }
  text += ")";
  AppendAttributes(*instruction.form, text);
  AppendCalls(instruction, text);
  return text;
}

}  // namespace hangar::hlo
