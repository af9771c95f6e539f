#include "operators/reductions/quantized_product.hpp"

#include <cmath>

#include "kernels/quantized/words.hpp"
#include "operators/core/fixed_point.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

double power(double base, Size exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
  return result;
}

// By bisection, since the C library's functions differ between systems. Positive doubles are ordered as their bits are.
double root(double x, Size degree) {
  Size low = 0, high = std::bit_cast<Size>(0x1p200);
  while (high - low > 1) {
    const Size middle = low + (high - low) / 2;
    (power(std::bit_cast<double>(middle), degree) <= x ? low : high) = middle;
  }
  return std::bit_cast<double>(low);
}

fixed_point::Multiplier multiplier_of(double factor) {
  int exponent;
  const Size mantissa = Size(std::round(std::frexp(std::min(factor, 0x1p30 - 1), &exponent) * 0x1p31));
  const int carry = int(mantissa >> 31);
  if (exponent + carry < -31) return {0, 0};
  return {mantissa >> carry, exponent + carry};
}

}  // namespace

OperatorPointer make_operator(const Target& target, const QuantizedProductSpec& spec) {
  const Size length = spec.view.length, inner = spec.view.inner, outputs = product({spec.view.outer, inner});
  require(length > 0 && spec.input_scale > 0 && spec.output_scale > 0, "the axis is empty, or a scale is not above 0");
  require(spec.input_offset == std::int16_t(spec.input_offset), "the offset is out of range");
  const fixed_point::Multiplier factor = multiplier_of(spec.input_scale / root(spec.output_scale, length));
  const WordKernels* kernels = &byte_kernels_for<WordKernels>(target);
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size count; first < end; first += count) {
      count = std::min(inner - first % inner, end - first);
      const std::int16_t* input = call.input<std::int16_t>(0) + first / inner * length * inner + first % inner;
      kernels->multiply_rows(
          {input, length, inner, count, spec.input_offset, int(factor.short_mantissa()), 15 - factor.exponent},
          spec.range, call.output<std::int16_t>(0) + first);
    }
  };
  return shared_out(target, "fixed_point", {product({outputs, length, 2})}, product({outputs, 2}), outputs, length, 3,
                    body);
}

}  // namespace armnn_py
