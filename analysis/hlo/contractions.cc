#include "analysis/hlo/contractions.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "analysis/hlo/shape.h"

namespace hangar::hlo {
namespace {

using Json = nlohmann::json;

std::optional<double> Positive(double flops) {
  return flops > 0 ? std::optional(flops) : std::nullopt;
}

template <typename Dimensions>
double ProductFlops(const xla::Shape& result, const xla::Shape& left,
                    const Dimensions& contracted) {
  double flops = 2 * ElementCount(result);
  for (const int64_t dimension : contracted)
    flops *= static_cast<double>(Dimension(left, dimension));
  return flops;
}

// The pairs of an output position and a kernel tap that meet real input, not
// padding or a hole of the dilation.
double UsedTaps(const xla::Window::Dimension& window, int64_t inputs, int64_t outputs) {
  constexpr int64_t kLimit = int64_t{1} << 30;
  const int64_t stride = std::clamp<int64_t>(window.stride(), 1, kLimit);
  const int64_t spacing = std::clamp<int64_t>(window.base_dilation(), 1, kLimit);
  const int64_t dilation = std::clamp<int64_t>(window.window_dilation(), 1, kLimit);
  if (window.size() > (1 << 22) / spacing || inputs > kLimit ||
      std::abs(window.padding_low()) > kLimit)
    return 0;
  double count = 0;
  for (int64_t tap = 0; tap < window.size(); ++tap) {
    // Output o reads place o * stride + shift, of places 0 to `last_place`.
    const int64_t shift = tap * dilation - window.padding_low();
    const int64_t last_place = (inputs - 1) * spacing;
    if (shift > last_place) break;
    const int64_t first = shift >= 0 ? 0 : (-shift + stride - 1) / stride;
    const int64_t last = std::min(outputs - 1, (last_place - shift) / stride);
    // Whether a place is a hole repeats every `spacing` outputs.
    for (int64_t output = first; output <= last && output < first + spacing; ++output) {
      const int64_t repeats = (last - output) / spacing + 1;
      if ((output * stride + shift) % spacing == 0) count += static_cast<double>(repeats);
    }
  }
  return count;
}

// `input` and `output` are those of the forward convolution.
std::optional<double> ForwardFlops(const xla::Instruction& proto, const xla::Shape& input,
                                   const xla::Shape& output) {
  const xla::ConvolutionDimensions& roles = proto.convolution_dimensions();
  const int rank = proto.window().dimensions_size();
  if (roles.input_spatial_size() != rank || roles.output_spatial_size() != rank || rank > 8)
    return std::nullopt;
  const auto in_group = [&](int64_t dimension, int64_t groups) {
    return static_cast<double>(Dimension(input, dimension)) /
           static_cast<double>(std::max<int64_t>(groups, 1));
  };
  double flops = 2 * in_group(roles.input_feature(), proto.feature_group_count()) *
                 in_group(roles.input_batch(), proto.batch_group_count()) *
                 static_cast<double>(Dimension(output, roles.output_feature()));
  for (int i = 0; i < rank; ++i) {
    flops *= UsedTaps(proto.window().dimensions(i), Dimension(input, roles.input_spatial(i)),
                      Dimension(output, roles.output_spatial(i)));
  }
  return Positive(flops);
}

// Newer XLA puts a library's settings under `member`; older has them at the top.
Json Settings(string_view config, const char* member) {
  Json json = Json::parse(config.begin(), config.end(), nullptr, /*allow_exceptions=*/false);
  return json.contains(member) ? std::move(json[member]) : std::move(json);
}

// The list at a JSON pointer. Protobuf's JSON writes an int64 as a string.
std::vector<int64_t> Integers(const Json& json, const char* path) {
  std::vector<int64_t> values;
  const Json::json_pointer pointer(path);
  if (!json.contains(pointer)) return values;
  for (const Json& element : json[pointer]) {
    int64_t value = element.is_number_integer() ? element.get<int64_t>() : -1;
    if (element.is_string() && !absl::SimpleAtoi(element.get<std::string>(), &value)) value = -1;
    values.push_back(value);
  }
  return values;
}

std::optional<double> GemmFlops(string_view config, const Instruction& call) {
  const std::vector<int64_t> contracted = Integers(
      Settings(config, "gemm_backend_config"), "/dot_dimension_numbers/lhs_contracting_dimensions");
  if (contracted.empty()) return std::nullopt;
  return Positive(ProductFlops(FirstArray(call.shape()), call.operand_shape(0), contracted));
}

// Attention is two products over the matrix of scores, and its gradient four.
// Like most FLOP counts of models, this ignores what a causal mask saves.
std::optional<double> AttentionFlops(string_view config, const Instruction& call, bool backward) {
  const std::vector<int64_t> scores = Integers(Settings(config, "cudnn_fmha_backend_config"),
                                               "/intermediate_tensor_shape/dimensions");
  if (scores.empty()) return std::nullopt;
  const auto head_size = [&](size_t operand) {
    return Dimension(call.operand_shape(operand),
                     call.operand_shape(operand).dimensions_size() - 1);
  };
  double flops = (backward ? 4 : 2) * static_cast<double>(head_size(0) + head_size(2));
  for (const int64_t size : scores) flops *= static_cast<double>(size);
  return Positive(flops);
}

}  // namespace

std::optional<double> DotFlops(const Instruction& dot) {
  if (!dot.form->has_dot_dimensions()) return std::nullopt;
  return ProductFlops(dot.shape(), dot.operand_shape(0),
                      dot.form->dot_dimensions().lhs_contracting());
}

std::optional<double> ConvolutionFlops(const Instruction& convolution) {
  return ForwardFlops(*convolution.form, convolution.operand_shape(0),
                      FirstArray(convolution.shape()));
}

std::optional<double> LibraryCallFlops(const Program& program, const Instruction& call) {
  const string_view target = call.form->custom_call_target();
  if (target == "__cublas$gemm" || absl::StartsWith(target, "__cublas$lt$matmul")) {
    return GemmFlops(program.BackendConfig(call), call);
  }
  if (target == "__cudnn$convBackwardInput") {
    return ForwardFlops(*call.form, FirstArray(call.shape()), call.operand_shape(0));
  }
  if (target == "__cudnn$convBackwardFilter") {
    return ForwardFlops(*call.form, call.operand_shape(0), call.operand_shape(1));
  }
  if (absl::StartsWith(target, "__cudnn$conv")) return ConvolutionFlops(call);
  if (absl::StartsWith(target, "__cudnn$fmha")) {
    return AttentionFlops(program.BackendConfig(call), call, absl::StrContains(target, "Backward"));
  }
  return std::nullopt;
}

}  // namespace hangar::hlo
