#pragma once

#include <algorithm>
#include <vector>

#include "kernels/quantized/rescaling.hpp"
#include "runtime/checks.hpp"

namespace armnn_py {

// Owns the tables of ChannelScales.
class Rescaling {
 public:
  // A fixed-point factor is mantissa * 2^(exponent - 31).
  Rescaling(Arithmetic arithmetic, std::vector<double> factors, std::vector<std::int32_t> mantissas,
            const std::vector<std::int32_t>& exponents, ByteRange range)
      : arithmetic_(arithmetic), range_(range), exact_factors_(std::move(factors)), mantissas_(std::move(mantissas)) {
    require(std::ssize(mantissas_) == channels() && std::ssize(exponents) == channels(), "the tables differ in length");
    for (Size channel = 0; channel < channels(); ++channel) {
      require(exponents[channel] >= -31 && exponents[channel] <= 31, "an exponent is out of range");
      shifts_.push_back(-exponents[channel]);
      factors_.push_back(float(exact_factors_[channel]));
    }
    const Size padded = channels() + logical_lanes;
    mantissas_.resize(padded), shifts_.resize(padded, 1), factors_.resize(padded);
  }

  Size channels() const { return std::ssize(exact_factors_); }
  bool is_in_float32() const { return arithmetic_ == Arithmetic::ties_to_even || arithmetic_ == Arithmetic::ties_away; }
  // Whether a product can apply it as it stores.
  bool can_be_fused() const {
    return is_in_float32() || (arithmetic_ == Arithmetic::fixed_point && std::ranges::min(shifts_) > 0);
  }
  ChannelScales from(Size channel) const {
    return {arithmetic_, &mantissas_[channel], &shifts_[channel], &factors_[channel], &exact_factors_[channel], range_};
  }

 private:
  Arithmetic arithmetic_;
  ByteRange range_;
  std::vector<double> exact_factors_;
  std::vector<float> factors_;
  std::vector<std::int32_t> mantissas_, shifts_;
};

}  // namespace armnn_py
