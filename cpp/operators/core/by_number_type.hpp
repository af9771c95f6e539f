// From an ElementType to the C++ type, for operators that are templates.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// Calls make(T()). Python widens the 16-bit floats first, and treats bools as it sees fit.
template <class Make>
OperatorPointer by_number_type(ElementType type, const Make& make) {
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
