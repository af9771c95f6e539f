#include "operators/elementwise/long_sums.hpp"

#include <cmath>

#include "operators/core/fixed_point.hpp"

namespace armnn_py {
namespace {

Size steps_of(double sum, const Rescaling& rescaling, Size channel) {
  if (rescaling.arithmetic == Arithmetic::fixed_point) {
    return fixed_point::Multiplier{rescaling.mantissas[channel], rescaling.exponents[channel]}.times(Size(sum));
  }
  const double factor = std::min(rescaling.factors[channel], 1024.0);
  const double steps = rescaling.arithmetic == Arithmetic::float64 ? sum * factor : float(sum) * float(factor);
  const double held = std::clamp(steps, -512.0, 512.0);
  return Size(rescaling.arithmetic == Arithmetic::ties_to_even ? std::rint(held) : std::round(held));
}

// It is little beside the product that made the sums, and takes one thread.
class StoreLongSums final : public Operator {
 public:
  explicit StoreLongSums(const StoreLongSumsSpec& spec) : spec_(spec) {
    require(spec.inner > 0, "the output is empty");
    require(!spec.rescaling || spec.rescaling->arithmetic != Arithmetic::short_fixed_point,
            "short_fixed_point is for int16");
    variant = "long_sums";
    input_bytes = {product({spec.count, 8})};
    output_bytes = {spec.count * (spec.rescaling ? 1 : 4)};
  }

  Failure run(const Call& call) const override {
    for (Size i = 0; i < spec_.count; ++i) {
      const double sum = call.input<double>(0)[i];
      if (!(std::abs(sum) < 0x1p61)) return "there is a sum beyond 2^61";
      if (const auto& rescaling = spec_.rescaling) {
        const Size steps = steps_of(sum, *rescaling, i / spec_.inner % rescaling->channels());
        const ByteRange& range = rescaling->range;
        call.output<std::uint8_t>(0)[i] =
            std::uint8_t(std::min<Size>(std::max<Size>(steps + range.offset, range.low), range.high));
      } else if (INT32_MIN <= sum && sum <= INT32_MAX) {
        call.output<std::int32_t>(0)[i] = std::int32_t(sum);
      } else {
        return "there is a sum which the int32 output cannot hold";
      }
    }
    return nullptr;
  }

 private:
  StoreLongSumsSpec spec_;
};

}  // namespace

OperatorPointer make_operator(const Target&, const StoreLongSumsSpec& spec) {
  return new_operator<StoreLongSums>(spec);
}

}  // namespace armnn_py
