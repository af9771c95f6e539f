// How a layer's int32 sums become bytes, and the tables that the kernels read for it.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>

#include "kernels/quantized/rescaling.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// A fixed-point factor is mantissa * 2^(exponent - 31), and any other is one of `factors`. Each channel has an entry in
// the tables of its arithmetic, and the others are empty.
struct Rescaling {
  Arithmetic arithmetic;
  Table<double> factors;
  Table<std::int32_t> mantissas, exponents;
  ByteRange range;
  ARMNN_FIELDS(Rescaling, arithmetic, factors, mantissas, exponents, range);

  void complete() const {
    require(channels() > 0 && mantissas.size() == exponents.size(), "the tables are empty, or differ in length");
    require(std::ranges::all_of(exponents, [](int x) { return x >= -31 && x <= 31; }), "an exponent is out of range");
    require(std::ranges::all_of(factors, [](double x) { return x >= 0; }) &&
                std::ranges::all_of(mantissas, [](int x) { return x >= 0; }),
            "a factor is negative, or no number");
  }

  bool is_fixed_point() const {
    return arithmetic == Arithmetic::fixed_point || arithmetic == Arithmetic::short_fixed_point;
  }
  Size channels() const { return is_fixed_point() ? std::ssize(mantissas) : std::ssize(factors); }
  // Whether a product can apply it as it stores.
  bool can_be_fused() const { return arithmetic != Arithmetic::fixed_point || std::ranges::max(exponents) < 0; }

  // Divides fixed-point factors as TFLite's mean does: rounded down, and not normalised again.
  void divide_by(Size divisor) {
    require(divisor > 0 && divisor <= INT32_MAX, "the divisor is out of range");
    for (std::size_t i = 0; i < mantissas.size(); ++i) {
      const int shift = std::min(int(std::bit_width(std::uint64_t(divisor))) - 1, 31 + exponents[i]);
      mantissas[i] = std::int32_t((Size(mantissas[i]) << shift) / divisor), exponents[i] -= shift;
    }
  }
};

// Owns those tables of ChannelScales that its arithmetic reads.
class RescalingTables {
 public:
  // For so many pixels side by side.
  RescalingTables(const Rescaling& rescaling, Size pixels)
      : arithmetic_(rescaling.arithmetic), range_(rescaling.range) {
    require(arithmetic_ != Arithmetic::short_fixed_point, "short_fixed_point is for int16");
    const Size channels = rescaling.channels(), count = product({pixels, channels});
    const auto tabulate = [&](auto& table, const auto& given, auto entry) {
      table.resize(count + logical_lanes);
      std::ranges::transform(given, table.begin(), entry);
      for (Size done = channels; done < count; done *= 2)
        std::copy_n(&table[0], std::min(done, count - done), &table[done]);
    };
    if (arithmetic_ == Arithmetic::fixed_point) {
      tabulate(mantissas_, rescaling.mantissas, std::identity());
      tabulate(shifts_, rescaling.exponents, std::negate());
      std::fill_n(&shifts_[count], logical_lanes, 1);
      return;
    }
    // Any sum but 0 saturates with this factor already.
    const auto bounded = [](double factor) { return std::min(factor, 1024.0); };
    if (arithmetic_ == Arithmetic::float64) tabulate(exact_factors_, rescaling.factors, bounded);
    tabulate(factors_, rescaling.factors, [&](double factor) { return float(bounded(factor)); });
  }

  ChannelScales from(Size channel) const {
    const auto at = [=](const auto& table) { return table.empty() ? nullptr : &table[channel]; };
    return {arithmetic_, at(mantissas_), at(shifts_), at(factors_), at(exact_factors_), range_};
  }

 private:
  Arithmetic arithmetic_;
  ByteRange range_;
  std::vector<double> exact_factors_;
  std::vector<float> factors_;
  std::vector<std::int32_t> mantissas_, shifts_;
};

}  // namespace armnn_py
