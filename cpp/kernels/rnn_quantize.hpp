// Between the floats that a recurrent cell computes in and the bytes that its int8 products take.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

// The byte for a value v is v * scale + shift, rounded to even and saturated.
struct ByteGrid {
  float scale, shift;
  ARMNN_FIELDS(ByteGrid, scale, shift);
};

struct RnnQuantizeKernels {
  void (*quantize)(ByteGrid, const float* input, std::uint8_t* output, Size count);
  void (*dequantize)(ByteGrid, const std::uint8_t* input, float* output, Size count);
  // Both in turn. Quantising its result gives the same byte again.
  void (*snap)(ByteGrid, float* values, Size count);
  // The same for the grid that TFLite's hybrid layers fit to the values, with ties away from zero. Values that no grid
  // spans stay as they are. It may work in place.
  void (*snap_to_own_grid)(bool is_symmetric, const float* input, float* output, Size count);
  // output = (sums + offsets) * factors + bias. The bias may be null, and the output may lie over the sums.
  void (*scale_sums)(const std::int32_t* sums, const float* offsets, const float* factors, const float* bias,
                     float* output, Size count);
};

}  // namespace armnn_py
