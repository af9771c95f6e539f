// Arithmetic on one pair of integers, defined for all of them: it wraps around, and dividing by zero gives zero.
#pragma once

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA::integer {

template <class T>
inline constexpr bool is_signed = T(-1) < T(1);

template <class T>
ARMNN_INLINE bool is_negative(T a) {
  if constexpr (is_signed<T>) return a < 0;
  return false;
}

// As an unsigned type that is not promoted to int, where overflow is undefined.
template <class T>
ARMNN_INLINE auto wrapping(T a) {
  if constexpr (sizeof(T) == 8) {
    return std::uint64_t(a);
  } else {
    return std::uint32_t(a);
  }
}

// Rounds towards zero.
template <class T>
ARMNN_INLINE T divide(T a, T b) {
  if (is_signed<T> && b == T(-1)) return T(0 - wrapping(a));
  return b == 0 ? 0 : a / b;
}

// With the sign of a.
template <class T>
ARMNN_INLINE T remainder(T a, T b) {
  return b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
}

// With the sign of b.
template <class T>
ARMNN_INLINE T modulo(T a, T b) {
  const T rest = remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? rest + b : rest;
}

// A negative exponent divides.
template <class T>
ARMNN_INLINE T power(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != T(-1)) return 0;
  auto factor = wrapping(base), result = wrapping(T(1));
  for (auto rest = wrapping(exponent); rest > 0; rest >>= 1, factor *= factor) {
    if (rest & 1) result *= factor;
  }
  return T(result);
}

// A count that is negative or too large shifts every bit out.
template <class T>
ARMNN_INLINE T shift_left(T a, T count) {
  return wrapping(count) < 8 * sizeof(T) ? T(wrapping(a) << count) : 0;
}
template <class T>
ARMNN_INLINE T shift_right(T a, T count) {
  return wrapping(count) < 8 * sizeof(T) ? T(a >> count) : is_negative(a) ? T(-1) : T(0);
}

template <class T>
inline constexpr T highest = T(~std::uint64_t(0) >> (64 - 8 * sizeof(T) + is_signed<T>));
template <class T>
inline constexpr T lowest = T(~highest<T>);

// Rounds towards zero and saturates. NaN gives 0.
template <class T, class Real>
ARMNN_INLINE T from_float(Real a) {
  if (a != a) return 0;
  return a >= Real(highest<T>) ? highest<T> : a <= Real(lowest<T>) ? lowest<T> : T(a);
}

}  // namespace armnn_py::ARMNN_ISA::integer
