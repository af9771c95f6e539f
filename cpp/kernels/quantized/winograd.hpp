// A 3x3 convolution of bytes by Winograd's F(4x4), in integers. It has a quarter of the products, and the same sums.
//
// It reads the staged input and the packed weights of the direct ByteProduct, and transforms both as it goes. Only AVX2
// has it: its products are of 16 bits anyway, and those of a dot product are not wide enough.
#pragma once

#include "kernels/quantized/product.hpp"

namespace armnn_py {

// The output pixels of a block, whose rows are `output_columns` apart. Channels and filters are multiples of 16.
struct ByteTiles {
  static constexpr Size side = 4, points = 36, multiple = 16;

  Size rows, columns, output_columns, channels, line_bytes;
};

struct ByteWinogradKernels {
  Size (*scratch_bytes)(Size tiles, Size channels);
  // Of the product, it reads neither the rows nor the steps. It subtracts any `weight_offsets` from the weights.
  void (*multiply)(const ByteProduct&, const ByteTiles&);
};

}  // namespace armnn_py
