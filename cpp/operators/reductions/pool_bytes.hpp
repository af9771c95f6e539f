// Pools bytes, channels-last and in three dimensions.
#pragma once

#include "kernels/quantized/elementwise.hpp"
#include "operators/reductions/pooling_windows.hpp"

namespace armnn_py {

struct PoolBytesSpec {
  BytePoolingMethod method;
  ByteEncoding stored;
  PoolingWindows windows;
  ARMNN_FIELDS(PoolBytesSpec, method, stored, windows);
};
OperatorPointer make_operator(const Target& target, const PoolBytesSpec& spec);

}  // namespace armnn_py
