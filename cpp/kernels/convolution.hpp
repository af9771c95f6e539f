// The convolutions that would leave most lanes of the GEMM kernel empty. Their sums run in the same order as its do.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// output[pixel][c] = bias[c] + the sum over y, x of weight(y, x, c) * rows[y][pixel * stride + x * dilation][c]
//
// If a `group` has more channels than one, each tap reads them all in turn. They lie in one vector.
struct DepthwiseRow {
  const float* const* const* rows;  // each a table of pixels
  Size kernel_rows, kernel_columns, stride, dilation, pixels, channels, group;
  const float* panels;
  const float* bias;
  float* output;
  Size output_stride;  // to the next row
  const float* residual;
  Activation activation;
  Size input_ahead, output_ahead;  // how far on the next call's new input and its output lie
};

// output[c][pixel] = bias[c] + the sum over k of weight(k, c) * input[offsets[k] + pixel], in whole vectors of pixels.
struct NarrowRow {
  const float* input;
  const Size* offsets;
  Size depth;
  const float* panel;
  const float* bias;
  Size channels, pixels;
  float* output;
  Size output_stride;
};

struct ConvolutionKernels {
  Size lanes;
  void (*depthwise)(const DepthwiseRow&);
  // For a stride of 1 or 2, and 3, 4 or at least 6 pixels. All pixels of a table but its first and last are adjacent.
  // Unless `down` is 0, it also makes the next row of the output, whose input starts so many rows further down.
  void (*depthwise_3x3)(const DepthwiseRow&, Size down);
  void (*narrow)(const NarrowRow&);
  // Adds any residual to stored sums, and activates them.
  void (*finish)(float* sums, Size count, const float* residual, const Activation&);
};

}  // namespace armnn_py
