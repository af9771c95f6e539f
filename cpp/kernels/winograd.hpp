// The input and output transforms of Winograd's F(2x2, 3x3), F(4x4, 3x3) and F(1x4, 1x3), on a run of tiles.
//
// A transformed tile has 16, 36 or 6 points, each a pixel whose channels are padded to whole vectors.
//
// Every output of a tile has a rounding error in proportion to the tile's largest input, even one outside its own
// window. So the input transform also judges each tile. It weighs an input by a gain, the size of the weights that it
// meets, and takes a fixed share of the largest as the tile's floor. A window is safe if it reaches that floor.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

// Point p of tile t starts at data[t * tile_stride + p * point_stride].
struct WinogradPoints {
  float* data;
  Size tile_stride, point_stride, channels;
};

// Each is a gain for every channel.
struct WinogradGains {
  const float* taps;          // 9 or 3 of them in turn; 0 for the taps that unfolding adds
  const float *least, *most;  // over the taps
};

struct WinogradVerdict {
  // False if a window is neither safe nor blank, if an input is not finite, or if the transforms might overflow.
  bool is_sound;
  std::uint16_t blanks;  // bit 4 * row + column is set for an output with only zero products, which is just its bias
};

struct WinogradInput {
  const float* const* pixels;  // a row of them for each row of points, `pitch` apart
  Size pitch, tiles;
  WinogradPoints points;
  Size rows, columns;  // of output pixels, as below
  WinogradGains gains;
  WinogradVerdict* verdicts;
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
  // Undoes the transform of `count` adjacent 3x3 filters, a multiple of the lanes. Writes `count` weights for each tap.
  void (*recover)(const float* points, Size point_stride, Size tile, Size count, float* taps);
};

}  // namespace armnn_py
