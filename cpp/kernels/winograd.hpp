// The input and output transforms of Winograd's F(2x2, 3x3) and F(4x4, 3x3), on a horizontal run of tiles.
//
// A transformed tile has (tile + 2)^2 points. Point p of tile t is the pixel at points[p * point_stride + t *
// channels].
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

struct WinogradInput {
  const float* rows[6];  // null for a row of zeros
  const Size* columns;   // the index in a row of each padded position from the first tile on; negative for zeros
  const float* zeros;    // one pixel
  Size tiles, channels;
  float* points;
  Size point_stride;
};

struct WinogradOutput {
  const float* points;
  Size point_stride, channels;
  Size rows, columns;  // of pixels; the last tiles may reach beyond them
  float* output;
  Size row_stride;
  const float* bias;
  const float* residual;
  Activation activation;
};

struct WinogradKernels {
  struct Transforms {
    void (*input)(const WinogradInput&);
    void (*output)(const WinogradOutput&);
  };
  Transforms two, four;
};

}  // namespace armnn_py
