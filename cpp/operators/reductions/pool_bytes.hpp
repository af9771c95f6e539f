// Pools bytes or int16, channels-last and in three dimensions.
#pragma once

#include "kernels/quantized/elementwise.hpp"
#include "operators/reductions/pooling_windows.hpp"

namespace armnn_py {

struct PoolBytesSpec {
  BytePoolingMethod method;
  ByteEncoding stored;
  bool has_words;
  PoolingWindows windows;
  ARMNN_FIELDS(PoolBytesSpec, method, stored, has_words, windows);
};
OperatorPointer make_operator(const Target& target, const PoolBytesSpec& spec);

}  // namespace armnn_py
