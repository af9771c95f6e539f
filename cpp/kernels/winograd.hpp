// The input and output transforms of Winograd's F(2x2, 3x3), F(4x4, 3x3) and F(1x4, 1x3), on a run of tiles.
//
// A transformed tile has 16, 36 or 6 points, each a pixel whose channels are padded to whole vectors.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// Point p of tile t starts at data[t * tile_stride + p * point_stride].
struct WinogradPoints {
  float* data;
  Size tile_stride, point_stride, channels;
};

struct WinogradInput {
  const float* const* pixels;  // a row of them for each row of points, `pitch` apart
  Size pitch, tiles;
  WinogradPoints points;
};

struct WinogradOutput {
  WinogradPoints points;
  Size rows, columns;  // of pixels; the last tiles may reach beyond them
  float* output;
  Size row_stride, column_stride;
  const float* bias;
  const float* residual;
  Activation activation;
};

struct WinogradKernels {
  struct Transforms {
    void (*input)(const WinogradInput&);
    void (*output)(const WinogradOutput&);
  };
  Size lanes;
  Transforms two, four, line;
};

}  // namespace armnn_py
