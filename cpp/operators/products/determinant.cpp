#include "operators/products/determinant.hpp"

#include <algorithm>
#include <cmath>

namespace armnn_py {
namespace {

// A product whose exponent is kept apart, so that only the result can overflow. frexp and ldexp round nothing else.
class ScaledProduct {
 public:
  void multiply(double factor) { fraction_ = split(fraction_ * split(factor)); }
  double value() const { return std::ldexp(fraction_, int(std::clamp<Size>(exponent_, -4096, 4096))); }

 private:
  double split(double x) {
    int exponent = 0;
    if (std::isfinite(x)) x = std::frexp(x, &exponent);
    exponent_ += exponent;
    return x;
  }

  double fraction_ = 1;
  Size exponent_ = 0;
};

double eliminate(double* matrix, Size side) {
  if (std::any_of(matrix, matrix + side * side, [](double x) { return x != x; })) return NAN;
  ScaledProduct result;
  for (Size k = 0; k < side; ++k) {
    double *const row = matrix + k * side, *const end = matrix + side * side, *pivot = row;
    for (double* other = row; other < end; other += side) {
      if (std::abs(other[k]) > std::abs(pivot[k])) pivot = other;
    }
    if (pivot[k] == 0) return 0;
    result.multiply(pivot == row ? pivot[k] : -pivot[k]);
    if (pivot != row) std::swap_ranges(row + k, row + side, pivot + k);
    for (double* other = row + side; other < end; other += side) {
      const double factor = other[k] / row[k];
      for (Size column = k + 1; column < side; ++column) other[column] -= factor * row[column];
    }
  }
  return result.value();
}

}  // namespace

Determinant::Determinant(const Target& target, const DeterminantSpec& spec) : count_(spec.count), side_(spec.side) {
  variant = "elimination";
  input_bytes = {product({count_, side_, side_, 8})};
  output_bytes = {product({count_, 8})};
  threads_ = count_ > 1 ? threads_for(target, double(input_bytes[0] / 8) * double(side_ + 16) / 3) : 1;
  copies_ = reserve<double>(product({side_, side_}), threads_);
}

Failure Determinant::run(const Call& call) const {
  parallel_for(threads_, count_, [&](Size index, int worker) {
    double* matrix = copies_.of(call, worker);
    std::copy_n(call.input<double>(0) + index * side_ * side_, side_ * side_, matrix);
    call.output<double>(0)[index] = eliminate(matrix, side_);
  });
  return nullptr;
}

}  // namespace armnn_py
