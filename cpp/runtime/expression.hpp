// Arithmetic on the sizes that are known only when a program runs. armnn_py/tensor/dimensions.py has the same rules.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "simd/types.hpp"

namespace armnn_py {

// The values of a recipe's expressions.
using SizeValues = std::span<const Size>;

// A number, or else the place of an expression in its recipe's list.
struct Quantity {
  Size value = 0;
  bool is_open = false;

  Size in(SizeValues values) const { return is_open ? values[value] : value; }
  bool operator==(const Quantity&) const = default;
};

ARMNN_ENUM(SizeOperation, variable, add, multiply, floor_divide, minimum, maximum, is_positive, is_zero, choose,
           broadcast, scale);

// Its operands come before it in the list. A variable has none: an input's shape or a step gives it its value.
struct Expression {
  SizeOperation operation;
  Quantity operands[3];

  bool operator==(const Expression&) const = default;

  // It never traps, since a side that is not chosen may be nonsense: results saturate, and a divisor of 0 gives 0.
  Size evaluate(SizeValues values) const {
    const Size a = operands[0].in(values), b = operands[1].in(values);
    Size result = 0;
    switch (operation) {
      case SizeOperation::variable:
        return 0;
      case SizeOperation::add:
        return __builtin_add_overflow(a, b, &result) ? limit(a < 0) : result;
      case SizeOperation::multiply:
        return __builtin_mul_overflow(a, b, &result) ? limit((a < 0) != (b < 0)) : result;
      case SizeOperation::floor_divide:
        if (b == 0 || b == -1) return b * std::max(a, -INT64_MAX);
        return a / b - (a % b != 0 && (a < 0) != (b < 0));
      case SizeOperation::minimum:
        return std::min(a, b);
      case SizeOperation::maximum:
        return std::max(a, b);
      case SizeOperation::is_positive:
        return a > 0;
      case SizeOperation::is_zero:
        return a == 0;
      case SizeOperation::choose:
        return a != 0 ? b : operands[2].in(values);
      case SizeOperation::broadcast:
        return a == 1 ? b : a;
      case SizeOperation::scale: {
        // By the float32 whose bits are b: exactly if that is whole, and else in float32.
        const float factor = std::bit_cast<float>(std::uint32_t(b)), scaled = float(a) * factor;
        if (scaled > 0 && scaled < 0x1p62f && factor == float(Size(factor))) return a * Size(factor);
        return scaled >= 0x1p63f ? INT64_MAX : scaled > 0 ? Size(scaled) : 0;
      }
    }
    return 0;
  }

 private:
  static Size limit(bool is_negative) { return is_negative ? INT64_MIN : INT64_MAX; }
};

}  // namespace armnn_py
