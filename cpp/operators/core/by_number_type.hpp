// From an ElementType to the C++ type, for operators whose loops are templates.
#pragma once

#include <type_traits>

#include "runtime/operator.hpp"

namespace armnn_py {

// Sums and products of integers wrap around, so the signed and the unsigned ones can share their code.
template <class T>
using Unsigned = std::conditional_t<std::is_integral_v<T> && std::is_signed_v<T>, std::make_unsigned<T>,
                                    std::type_identity<T>>::type;

// Calls make(T()). Python widens the 16-bit floats first, and treats bools as it sees fit.
template <class Make>
auto by_number_type(ElementType type, const Make& make) {
  switch (type) {
    case ElementType::float32:
      return make(float());
    case ElementType::float64:
      return make(double());
    case ElementType::int8:
      return make(std::int8_t());
    case ElementType::uint8:
      return make(std::uint8_t());
    case ElementType::int16:
      return make(std::int16_t());
    case ElementType::uint16:
      return make(std::uint16_t());
    case ElementType::int32:
      return make(std::int32_t());
    case ElementType::uint32:
      return make(std::uint32_t());
    case ElementType::int64:
      return make(std::int64_t());
    case ElementType::uint64:
      return make(std::uint64_t());
    default:
      throw InvalidArgument("there is no kernel for the data type");
  }
}

}  // namespace armnn_py
