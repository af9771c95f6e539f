// How a layer's int32 sums become bytes, and the tables that the kernels read for it.
#pragma once

#include <algorithm>
#include <functional>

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
    const Size channels = rescaling.channels(), count = product({pixels, channels});
    const auto tabulate = [&](auto& table, const auto& given, auto entry) {
      table.resize(count + logical_lanes);
      std::ranges::transform(given, table.begin(), entry);
      for (Size done = channels; done < count; done *= 2)
        std::copy_n(&table[0], std::min(done, count - done), &table[done]);
    };
    tabulate(mantissas_, rescaling.mantissas, std::identity());
    tabulate(shifts_, rescaling.exponents, std::negate());
    std::fill_n(&shifts_[count], logical_lanes, 1);
    // Any sum but 0 saturates with this factor already.
    const auto bounded = [](double factor) { return std::min(factor, 1024.0); };
    tabulate(exact_factors_, rescaling.factors, bounded);
    tabulate(factors_, rescaling.factors, [&](double factor) { return float(bounded(factor)); });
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
