#include "operators/normalization/softmax_bytes.hpp"

#include <bit>

#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

// a * b / 2^31, with ties rounded up.
Size high_product(Size a, Size b) { return (a * b + (1 << 30)) >> 31; }

// 2^(n - 1) / x with 31 bits of fraction, where x has n bits: Newton's iteration, from 48/17 - 32/17 * x / 2^n.
Size reciprocal(std::uint32_t x) {
  const Size half = x << std::countl_zero(x) >> 1;
  Size y = 1515870810 + high_product(half, -1010580540);
  for (int round = 0; round < 3; ++round) y += 4 * high_product(y, (1 << 29) - high_product(half, y));
  return std::min<Size>(2 * y, INT32_MAX);
}

}  // namespace

OperatorPointer make_operator(const Target& target, const SoftmaxBytesSpec& spec) {
  require(
      spec.exponentials.size() == 256 && spec.exponentials[0] >= 1 << 30 && std::ranges::min(spec.exponentials) >= 0,
      "the exponentials are out of range");
  const Size count = product({spec.view.outer, spec.view.length, spec.view.inner});
  const int input_flip = 128 * spec.input_is_signed, output_flip = 128 * spec.output_is_signed;
  const auto body = [=](const Call& call, Size first, Size end) {
    const Size step = spec.view.inner, extent = spec.view.length * step;
    for (Size line = first; line < end; ++line) {
      const Size start = line / step * extent + line % step;
      const std::uint8_t* input = call.input<std::uint8_t>(0) + start;
      std::uint8_t* output = call.output<std::uint8_t>(0) + start;
      int largest = 0;
      for (Size i = 0; i < extent; i += step) largest = std::max(largest, input[i] ^ input_flip);
      const auto term = [&](Size i) -> Size { return spec.exponentials[largest - (input[i] ^ input_flip)]; };
      Size total = 0;
      for (Size i = 0; i < extent; i += step) total += (term(i) + (1 << 11)) >> 12;
      const auto held = std::uint32_t(std::min<Size>(total, INT32_MAX));
      const Size inverse = reciprocal(held), shift = std::bit_width(held) + 3;
      for (Size i = 0; i < extent; i += step) {
        const Size steps = (high_product(inverse, term(i)) + (Size(1) << (shift - 1))) >> shift;
        output[i] = std::uint8_t(std::min<Size>(steps, 255) ^ output_flip);
      }
    }
  };
  return shared_out(target, "fixed_point", {count}, count, spec.view.outer * spec.view.inner, spec.view.length, 5,
                    body);
}

}  // namespace armnn_py
