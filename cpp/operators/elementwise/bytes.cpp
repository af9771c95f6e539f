#include "operators/elementwise/bytes.hpp"

namespace armnn_py {

OperatorPointer make_operator(const Target& target, const QuantizeBytesSpec& spec) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    kernels->quantize(call.input(0) + first, spec.scale, spec.ties_away, spec.range,
                      call.output<std::int8_t>(0) + first, end - first);
  };
  return shared_out(target, "bytes", {product({spec.count, 4})}, spec.count, spec.count, 1, 0.5, body);
}

OperatorPointer make_operator(const Target& target, const DequantizeBytesSpec& spec) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    kernels->dequantize(call.input<std::uint8_t>(0) + first, spec.stored, spec.scale, call.output(0) + first,
                        end - first);
  };
  return shared_out(target, "bytes", {spec.count}, product({spec.count, 4}), spec.count, 1, 0.25, body);
}

OperatorPointer make_operator(const Target& target, const LookUpSpec& spec) {
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  return shared_out(target, "table", {product({spec.count}), 256}, spec.count, spec.count, 1, 0.5,
                    [=](const Call& call, Size first, Size end) {
                      kernels->look_up(call.input<std::int8_t>(1), call.input<std::uint8_t>(0) + first,
                                       call.output<std::int8_t>(0) + first, end - first);
                    });
}

OperatorPointer make_operator(const Target& target, const LookUpPairsSpec& spec) {
  require(!spec.guess || (spec.guess->shift >= 0 && spec.guess->shift < 31), "the shift is out of range");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=](const Call& call, const BytePairs& pairs) {
    kernels->look_up_pairs(call.input<std::int8_t>(2), spec.guess ? &*spec.guess : nullptr, pairs);
  };
  const auto result = pairwise<std::uint8_t, std::int8_t>(target, spec.guess ? "linear_table" : "table", spec.broadcast,
                                                          spec.guess ? 1 : 2, body);
  result->input_bytes.push_back(256 * 256);
  return result;
}

OperatorPointer make_operator(const Target& target, const MultiplyPairsSpec& spec) {
  require(spec.rescaling.can_be_fused() && spec.rescaling.channels() == 1 &&
              spec.rescaling.arithmetic != Arithmetic::float64,
          "the rescaling does not suit a product of pairs");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const auto body = [=, lanes = RescalingTables(spec.rescaling, logical_lanes)](const Call&, const BytePairs& pairs) {
    kernels->multiply_pairs(lanes.from(0), spec.left, spec.right, pairs);
  };
  return pairwise<std::uint8_t, std::int8_t>(target, "bytes", spec.broadcast, 1, body);
}

OperatorPointer make_operator(const Target& target, RescaleSpec spec) {
  require(spec.rescaling.arithmetic == Arithmetic::fixed_point, "the rescaling is not in fixed point");
  const ByteKernels* kernels = &byte_kernels_for<ByteKernels>(target);
  const Size channels = spec.rescaling.channels(), count = product({spec.rows, channels});
  spec.rescaling.divide_by(spec.divisor);
  const Size rows = ceil_div(128, channels);  // in each call
  const auto body = [=, tables = RescalingTables(spec.rescaling, rows)](const Call& call, Size first, Size end) {
    for (Size start = first * channels; start < end * channels; start += rows * channels) {
      kernels->rescale(tables.from(0), call.input<std::int32_t>(0) + start,
                       std::min(rows * channels, end * channels - start), call.output<std::int8_t>(0) + start);
    }
  };
  return shared_out(target, "rescale", {product({count, 4})}, count, spec.rows, channels, 1, body);
}

}  // namespace armnn_py
