// The quantised operators that have no weights.
#pragma once

#include <array>
#include <optional>

#include "kernels/quantized/elementwise.hpp"
#include "operators/along_axis.hpp"
#include "operators/quantized/rescaling.hpp"

namespace armnn_py {

// Between float32 and bytes of one scale.
OperatorPointer quantize_bytes(const Target& target, Size count, float scale, bool ties_away, ByteRange range);
OperatorPointer dequantize_bytes(const Target& target, Size count, float scale, ByteEncoding stored);

// Inputs: the bytes, and a table of 256. It may work in place.
OperatorPointer look_up(const Target& target, Size count);

// How two operands broadcast to their result.
struct Broadcast {
  std::vector<Size> shape, left_strides, right_strides;
};
// Inputs: the two operands, and a table of 256 × 256. It may work in place.
OperatorPointer look_up_pairs(const Target& target, const Broadcast& broadcast, std::optional<LinearGuess> guess);
// Inputs: the two operands. The rescaling has one channel. It may work in place.
OperatorPointer multiply_pairs(const Target& target, const Broadcast& broadcast, ByteEncoding left, ByteEncoding right,
                               const Rescaling& rescaling);

// From rows of int32 sums to bytes.
OperatorPointer rescale(const Target& target, Size rows, const Rescaling& rescaling);

// Along one axis, output i reads counts[i] inputs from starts[i].
struct ByteWindows {
  Size size, dilation;
  std::vector<Size> starts, counts;
};
// Channels-last, in three dimensions.
OperatorPointer pool_bytes(const Target& target, BytePoolingMethod method, ByteEncoding stored, Size batch,
                           const std::array<ByteWindows, 3>& axes, Size channels);

// TFLite's softmax in fixed point, in steps of 1/256 from the lowest byte. `exponentials` has 31 bits of fraction, and
// an entry for each distance from a line's maximum.
OperatorPointer softmax_bytes(const Target& target, AxisView view, bool input_is_signed, bool output_is_signed,
                              const std::array<std::int32_t, 256>& exponentials);

}  // namespace armnn_py
