// Numbers as integers that sort alike, so that no sort meets a NaN.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace armnn_py {

// It rises with the value. The two zeros are equal, and so are all NaNs, above every number. A float's has 32 bits.
template <class T>
std::uint64_t sort_key(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits all = std::numeric_limits<Bits>::max(), sign = all - all / 2;
    const auto bits = std::bit_cast<Bits>(value + T(0));
    return value != value ? all : bits ^ (bits & sign ? all : sign);
  } else {
    return std::uint64_t(value) ^ std::uint64_t(std::is_signed_v<T>) << 63;
  }
}

}  // namespace armnn_py
