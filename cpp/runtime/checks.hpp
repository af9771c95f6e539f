// Checked arithmetic on sizes, for configure time.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

#include "simd/types.hpp"

namespace armnn_py {

// Python raises this as InvalidArgumentError.
struct InvalidArgument : std::invalid_argument {
  explicit InvalidArgument(const std::string& reason, std::string layer = {})
      : std::invalid_argument(reason), layer(std::move(layer)) {}

  std::string layer;  // that of the step at fault, if it has one
};

// And this as TooLargeError.
struct TooLarge : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

inline void require(bool condition, const char* message) {
  if (!condition) throw InvalidArgument(message);
}

inline Size product(std::initializer_list<Size> factors) {
  Size result = 1;
  for (Size factor : factors) {
    require(factor >= 0 && !__builtin_mul_overflow(result, factor, &result), "a size is negative or beyond 2^63");
  }
  return result;
}

inline Size sum(std::initializer_list<Size> terms) {
  Size result = 0;
  for (Size term : terms) require(!__builtin_add_overflow(result, term, &result), "a size is beyond 2^63");
  return result;
}

constexpr Size ceil_div(Size a, Size b) { return a / b + (a % b > 0); }
constexpr Size round_up(Size a, Size multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace armnn_py
