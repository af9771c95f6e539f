// Pools bytes, channels-last and in three dimensions.
#pragma once

#include "kernels/quantized/elementwise.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Along one axis, output i reads counts[i] inputs from starts[i].
struct ByteWindows {
  Size size, dilation;
  Table<Size> starts, counts;
  ARMNN_FIELDS(ByteWindows, size, dilation, starts, counts);
};

struct PoolBytesSpec {
  BytePoolingMethod method;
  ByteEncoding stored;
  Size batch;
  ByteWindows depth, height, width;
  Size channels;
  ARMNN_FIELDS(PoolBytesSpec, method, stored, batch, depth, height, width, channels);
};
OperatorPointer make_operator(const Target& target, const PoolBytesSpec& spec);

}  // namespace armnn_py
