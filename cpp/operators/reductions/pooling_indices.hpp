// Where the maximum of each window lies.
#pragma once

#include "operators/reductions/pooling_windows.hpp"

namespace armnn_py {

// The windows have one channel. The output is int64: the position in the whole input of the first maximum or NaN, or -1
// for a window that holds only padding. With `column_major`, the axes of each picture are counted in reverse.
struct PoolingIndicesSpec {
  ElementType type;  // float32 or float64
  PoolingWindows windows;
  bool column_major;
  ARMNN_FIELDS(PoolingIndicesSpec, type, windows, column_major);
};
OperatorPointer make_operator(const Target& target, const PoolingIndicesSpec& spec);

}  // namespace armnn_py
