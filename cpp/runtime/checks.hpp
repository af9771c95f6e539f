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

[[noreturn]] void throw_invalid(const char* message);

ARMNN_INLINE void require(bool condition, const char* message) {
  if (!condition) throw_invalid(message);
}

// For positions and ratios, which may be far larger than any memory.
inline Size wide_product(Size a, Size b) {
  require(a >= 0 && b >= 0 && !__builtin_mul_overflow(a, b, &a), "a size is negative or beyond 2^63");
  return a;
}

// For counts of elements or bytes. The limit holds even where a factor is 0, and leaves room: so any of the factors
// can then be multiplied, rounded up or added without a check.
Size product(std::initializer_list<Size> factors);
Size sum(std::initializer_list<Size> terms);

constexpr Size ceil_div(Size a, Size b) { return a / b + (a % b > 0); }
constexpr Size round_up(Size a, Size multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace armnn_py
