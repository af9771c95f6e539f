// Makes a larger or strided kernel one of 3x3 or 1x3 over more channels, which Winograd can then run.
//
// Along each axis, tap (stride * a + start) becomes tap a of a copy of the input that begins at `start` and takes every
// stride-th pixel. The copies lie side by side as channels. A kernel of 9 has the starts 0, 3, 6; one of 7 with stride
// 2 has 0, 1, 6. workloads/products/winograd.py arranges the weights to match.
#pragma once

#include <cstring>

#include "operators/products/convolution_geometry.hpp"

namespace armnn_py {

class UnfoldedInput {
 public:
  explicit UnfoldedInput(const ConvolutionGeometry& shape)
      : shape_(shape), tops_(starts(shape.height)), lefts_(starts(shape.width)) {}

  bool is_needed() const {
    return channels() > shape_.input_channels || shape_.height.stride * shape_.width.stride > 1;
  }
  Size channels() const { return product({std::ssize(tops_), std::ssize(lefts_), shape_.input_channels}); }
  Size pixel_stride() const { return round_up(channels() + piece - 1, 16); }
  Size line_size(Size pixels) const { return product({span(pixels), shape_.input_channels}) + piece; }

  // Writes `count` pixels of row `y`, one dilation apart from `first` on. `line` is scratch.
  void write_row(const float* input, Size sample, Size y, Size first, Size count, float* line, float* output) const {
    const Size channels = shape_.input_channels, step = shape_.width.stride * shape_.width.dilation * channels,
               stride = pixel_stride();
    for (const Size top : tops_) {
      const float* row = shape_.input_row(input, sample, 0, y * shape_.height.stride + top);
      shape_.copy_pixels(row, first * shape_.width.stride, span(count), line);
      for (const Size left : lefts_) {
        for (Size channel = 0; channel < channels; channel += piece) {
          const float* from = line + left * channels + channel;
#pragma GCC unroll 4
          for (Size x = 0; x < count; ++x) std::memcpy(output + x * stride + channel, from + x * step, piece * 4);
        }
        output += channels;
      }
    }
  }

 private:
  // Floats move this many at a time. What a move takes too many is overwritten by the next.
  static constexpr Size piece = 4;

  static std::vector<Size> starts(const ConvolutionAxis& axis) {
    std::vector<Size> result;
    for (Size tap = 0; tap < axis.kernel; ++tap) {
      if (tap / axis.stride % 3 == 0) result.push_back(tap * axis.dilation);
    }
    return result;
  }

  Size span(Size pixels) const {
    return (pixels - 1) * shape_.width.stride * shape_.width.dilation + lefts_.back() + 1;
  }

  const ConvolutionGeometry& shape_;
  std::vector<Size> tops_, lefts_;
};

}  // namespace armnn_py
