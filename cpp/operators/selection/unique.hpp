// Finds the distinct rows of a matrix, by sorting them.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The outputs are int64: the number of distinct rows, and three of [rows]. Those are where each distinct row first
// occurs, which distinct row each row is, and how often each occurs. Zeros fill what is left of the first and the last.
struct UniqueSpec {
  ElementType type;
  Size rows, columns;
  bool sorts;  // or else they come in the order in which they occur
  ARMNN_FIELDS(UniqueSpec, type, rows, columns, sorts);
};
OperatorPointer make_operator(const Target& target, const UniqueSpec& spec);

}  // namespace armnn_py
