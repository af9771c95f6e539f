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
      : arithmetic_(arithmetic),
        range_(range),
        channels_(std::ssize(factors)),
        exact_factors_(std::move(factors)),
        mantissas_(std::move(mantissas)) {
    require(std::ssize(mantissas_) == channels() && std::ssize(exponents) == channels(), "the tables differ in length");
    for (Size channel = 0; channel < channels(); ++channel) {
      require(exponents[channel] >= -31 && exponents[channel] <= 31, "an exponent is out of range");
      shifts_.push_back(-exponents[channel]);
      // Any sum but 0 saturates with this factor already.
      exact_factors_[channel] = std::min(exact_factors_[channel], 1024.0);
      factors_.push_back(float(exact_factors_[channel]));
    }
    const Size padded = channels() + logical_lanes;
    mantissas_.resize(padded), shifts_.resize(padded, 1), factors_.resize(padded), exact_factors_.resize(padded);
  }

  Size channels() const { return channels_; }
  Arithmetic arithmetic() const { return arithmetic_; }
  // Whether a product can apply it as it stores.
  bool can_be_fused() const { return arithmetic_ != Arithmetic::fixed_point || std::ranges::min(shifts_) > 0; }
  // For so many pixels side by side.
  Rescaling repeated(Size times) const {
    std::vector<double> factors;
    std::vector<std::int32_t> mantissas, exponents;
    for (Size i = 0; i < times * channels(); ++i) {
      factors.push_back(exact_factors_[i % channels()]);
      mantissas.push_back(mantissas_[i % channels()]);
      exponents.push_back(-shifts_[i % channels()]);
    }
    return {arithmetic_, factors, mantissas, exponents, range_};
  }
  ChannelScales from(Size channel) const {
    return {arithmetic_, &mantissas_[channel], &shifts_[channel], &factors_[channel], &exact_factors_[channel], range_};
  }

 private:
  Arithmetic arithmetic_;
  ByteRange range_;
  Size channels_;
  std::vector<double> exact_factors_;
  std::vector<float> factors_;
  std::vector<std::int32_t> mantissas_, shifts_;
};

}  // namespace armnn_py
