// Pools a float32 tensor of shape (batch, depth, height, width, channels). Channels-first data is a batch of pictures
// with one channel, and gives the same bits. A window that is the whole picture makes it a reduction.
//
// Windows are separable. For each output row, the input rows under it are merged into one padded row in scratch, and
// the window then slides along that. Results whose sums leave the range of float32 are pooled again, from values
// multiplied by a power of two.
#pragma once

#include "kernels/pooling.hpp"
#include "operators/reductions/pooling_windows.hpp"

namespace armnn_py {

// What a mean divides by: the taps inside the input, those inside the padded input, or 1.
ARMNN_ENUM(PoolingDivisor, inside, padded, one);

struct PoolingSpec {
  PoolingAlgorithm algorithm;
  PoolingDivisor divisor;
  PoolingWindows windows;
  ARMNN_FIELDS(PoolingSpec, algorithm, divisor, windows);
};
OperatorPointer make_operator(const Target& target, const PoolingSpec& spec);

}  // namespace armnn_py
