// Tensors that follow from a few numbers.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// Writes these numbers. It has no input.
struct WriteSizesSpec {
  ElementType type;  // int32, int64 or boolean
  Sizes values;
  ARMNN_FIELDS(WriteSizesSpec, type, values);
};
OperatorPointer make_operator(const Target& target, const WriteSizesSpec& spec);

// output[i] = start + i * step, where the two inputs hold one number each. Integers wrap around.
// With `accumulates`, each float is the one before it plus the step, as in LiteRT.
struct RangeSpec {
  ElementType type;  // int64, float32 or float64
  Size count;
  bool accumulates;
  ARMNN_FIELDS(RangeSpec, type, count, accumulates);
};
OperatorPointer make_operator(const Target& target, const RangeSpec& spec);

}  // namespace armnn_py
