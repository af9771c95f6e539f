// How a layer's int32 sums become bytes, and the tables that the kernels read for it.
#pragma once

#include <algorithm>

#include "kernels/quantized/rescaling.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Each table has an entry for each channel. A fixed-point factor is mantissa * 2^(exponent - 31).
struct Rescaling {
  Arithmetic arithmetic;
  Table<double> factors;
  Table<std::int32_t> mantissas, exponents;
  ByteRange range;
  ARMNN_FIELDS(Rescaling, arithmetic, factors, mantissas, exponents, range);

  void complete() const {
    require(channels() > 0 && std::ssize(mantissas) == channels() && std::ssize(exponents) == channels(),
            "the tables are empty, or differ in length");
    require(std::ranges::min(exponents) >= -31 && std::ranges::max(exponents) <= 31, "an exponent is out of range");
  }

  Size channels() const { return std::ssize(factors); }
  // Whether a product can apply it as it stores.
  bool can_be_fused() const { return arithmetic != Arithmetic::fixed_point || std::ranges::max(exponents) < 0; }
};

// Owns the tables of ChannelScales.
class RescalingTables {
 public:
  // For so many pixels side by side.
  RescalingTables(const Rescaling& rescaling, Size pixels)
      : arithmetic_(rescaling.arithmetic), range_(rescaling.range) {
    const Size count = product({pixels, rescaling.channels()});
    for (Size i = 0; i < count; ++i) {
      const Size channel = i % rescaling.channels();
      // Any sum but 0 saturates with this factor already.
      exact_factors_.push_back(std::min(rescaling.factors[channel], 1024.0));
      factors_.push_back(float(exact_factors_.back()));
      mantissas_.push_back(rescaling.mantissas[channel]);
      shifts_.push_back(-rescaling.exponents[channel]);
    }
    const Size padded = count + logical_lanes;
    mantissas_.resize(padded), shifts_.resize(padded, 1), factors_.resize(padded), exact_factors_.resize(padded);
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
