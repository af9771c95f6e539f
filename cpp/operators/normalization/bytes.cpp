#include "operators/normalization/bytes.hpp"

#include "operators/core/fixed_point.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {
namespace {

using namespace fixed_point;

// A line of the input and of the output, in levels from 0 for the lowest value.
template <class Output>
struct Line {
  const std::uint8_t* input;
  Output* output;
  Size step, extent;
  int input_flip, output_flip;

  template <class Combine>
  Size fold(Combine combine) const {
    Size state = 0;
    for (Size i = 0; i < extent; i += step) state = combine(state, input[i] ^ input_flip);
    return state;
  }
  template <class Formula>
  void map(Formula formula) const {
    for (Size i = 0; i < extent; i += step) {
      output[i] = Output(std::clamp<Size>(formula(input[i] ^ input_flip), 0, Output(-1)) ^ output_flip);
    }
  }
};

template <class Output, class Spec, class Work>
OperatorPointer by_lines(const Target& target, const Spec& spec, Work work) {
  const AxisView view = spec.view;
  const Size count = product({view.outer, view.length, view.inner});
  require(count > 0, "the tensor is empty");
  const int input_flip = 128 * spec.input_is_signed, output_flip = spec.output_is_signed << (8 * sizeof(Output) - 1);
  const auto body = [=](const Call& call, Size first, Size end) {
    const Size step = view.inner, extent = view.length * step;
    for (Size line = first; line < end; ++line) {
      const Size start = line / step * extent + line % step;
      work(Line<Output>{call.input<std::uint8_t>(0) + start, call.output<Output>(0) + start, step, extent, input_flip,
                        output_flip});
    }
  };
  return shared_out(target, "fixed_point", {count}, product({count, sizeof(Output)}), view.outer * view.inner,
                    view.length, 5, body);
}

}  // namespace

OperatorPointer make_operator(const Target& target, const SoftmaxBytesSpec& spec) {
  require(
      spec.exponentials.size() == 256 && spec.exponentials[0] >= 1 << 30 && std::ranges::min(spec.exponentials) >= 0,
      "the exponentials are out of range");
  require(spec.exponents.empty() || spec.exponents.size() == 256, "the number of exponents is wrong");
  const auto work = [spec](const auto line) {
    const Size largest = line.fold([](Size most, Size level) { return std::max(most, level); });
    const auto term = [&](int level) -> Size { return spec.exponentials[largest - level]; };
    const Size total = line.fold([&](Size sum, int level) { return sum + ((term(level) + (1 << 11)) >> 12); });
    if (!spec.exponents.empty()) {
      const Size subtracted = logarithm(total);
      return line.map([&](int level) { return shifted_right(spec.exponents[largest - level] - subtracted, 22) + 255; });
    }
    // Beyond this total, every probability rounds to 0.
    const Size held = std::min(total, one), length = bit_count(held), factor = inverse(held << (32 - length) >> 1);
    const Size shift = length + (spec.gives_words ? -5 : 3);
    line.map([&](int level) { return (high_product(factor, term(level)) + (Size(1) << (shift - 1))) >> shift; });
  };
  return spec.gives_words ? by_lines<std::uint16_t>(target, spec, work) : by_lines<std::uint8_t>(target, spec, work);
}

OperatorPointer make_operator(const Target& target, const NormalizeBytesSpec& spec) {
  const Size zero = Size(spec.input_offset) + 128 * spec.input_is_signed;
  require(0 <= zero && zero <= 255, "the offset is out of range");
  return by_lines<std::uint8_t>(target, spec, [zero, is_signed = spec.input_is_signed](const auto line) {
    Multiplier root =
        inverse_root(line.fold([&](Size sum, int level) { return sum + (level - zero) * (level - zero); }));
    // TFLite's two kernels apply the output's scale in different places.
    if (is_signed) root.exponent += 7;
    line.map([&](int level) { return root.times((level - zero) << (is_signed ? 0 : 7)) + 128; });
  });
}

}  // namespace armnn_py
