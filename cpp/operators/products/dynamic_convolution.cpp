#include "operators/products/dynamic_convolution.hpp"

#include "operators/core/byte_dispatch.hpp"

namespace armnn_py {

DynamicConvolution::DynamicConvolution(const Target& target, const DynamicConvolutionSpec& spec)
    : QuantizedConvolution(target, {spec.geometry, spec.operands, std::nullopt, spec.width_multiple}, true),
      kernels_(byte_kernels_for<DynamicKernels>(target)),
      quantize_(target, {input_bytes[0]}),
      activation_(spec.activation) {
  const ByteOperands& operands = spec.operands;
  require(!operands.input_is_signed && !operands.has_bias && !operands.has_compensation && !operands.per_sample,
          "the operands do not suit a dynamic product");
  const auto for_all_columns = [&](const Table<float>& given) {
    require(given.empty() || std::ssize(given) == spec.geometry.output_channels, "a table does not fit the channels");
    std::vector<float> table;
    for (Size pixel = 0; pixel < fold(); ++pixel) table.insert(table.end(), given.begin(), given.end());
    table.resize(given.empty() ? 0 : table.size() + logical_lanes);
    return table;
  };
  scales_ = for_all_columns(spec.scales), biases_ = for_all_columns(spec.biases);
  variant = "dynamic_" + variant;
  bytes_ = reserve<std::byte>(input_bytes[0]);
  quantize_scratch_ = reserve<std::byte>(quantize_.scratch_bytes);
  factors_ = reserve<float>(std::ssize(scales_));
  input_bytes[0] = quantize_.input_bytes[0];
}

Failure DynamicConvolution::run(const Call& call) const {
  float scale;
  std::byte offset, *const quantized[] = {bytes_.of(call), reinterpret_cast<std::byte*>(&scale), &offset};
  quantize_.run({call.inputs, quantized, quantize_scratch_.of(call)});
  std::ranges::transform(scales_, factors_.of(call), [factor = scale](float own) { return factor * own; });
  std::byte* const inputs[] = {quantized[0], call.inputs[1]};
  convolve({inputs, call.outputs, call.scratch}, int(offset));
  return nullptr;
}

void DynamicConvolution::finish(const Call& call, const ByteProduct& product, Size column) const {
  if (scales_.empty()) return;
  kernels_.scale_sums({.sums = static_cast<std::int32_t*>(product.output),
                       .rows = product.rows,
                       .columns = product.columns,
                       .stride = product.output_stride,
                       .factors = factors_.of(call) + column,
                       .biases = biases_.empty() ? nullptr : &biases_[column],
                       .activation = activation_});
}

}  // namespace armnn_py
