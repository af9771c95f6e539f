// Where a tensor of bools is true, in three steps: how often, at which positions, and at which coordinates.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// Writes one int64.
struct CountTrueSpec {
  Size size;
  ARMNN_FIELDS(CountTrueSpec, size);
};
OperatorPointer make_operator(const Target& target, const CountTrueSpec& spec);

// Writes the first `count` positions, as int64. It fails if there are fewer.
struct FindTrueSpec {
  Size size, count;
  ARMNN_FIELDS(FindTrueSpec, size, count);
};
OperatorPointer make_operator(const Target& target, const FindTrueSpec& spec);

// From `count` positions in a row-major tensor to their coordinates, [axes, count]. Both are int64.
struct UnravelSpec {
  Sizes shape;
  Size count;
  ARMNN_FIELDS(UnravelSpec, shape, count);
};
OperatorPointer make_operator(const Target& target, const UnravelSpec& spec);

}  // namespace armnn_py
