// Computes directly the tiles that Winograd would get wrong: see the verdicts in kernels/winograd.hpp.
//
// The product is transposed. The windows of 16 outputs make one panel, so the plain weights are read where they lie.
// Each output is the chain of multiply-adds that a direct convolution makes.
#pragma once

#include <utility>

#include "kernels/convolution.hpp"
#include "kernels/gemm.hpp"
#include "kernels/winograd.hpp"
#include "operators/products/convolution.hpp"
#include "operators/products/winograd_tiles.hpp"

namespace armnn_py {

class WinogradRepair {
 public:
  struct Operands {
    const float *input, *transformed, *bias, *residual, *plain;
    float *output, *scratch;
  };

  WinogradRepair(const Target& target, const ConvolutionGeometry& shape, const Epilogue& epilogue,
                 const WinogradTiles& tiles, Size tap_stride)
      : gemm_(kernels_for<GemmKernels>(target)),
        convolution_(kernels_for<ConvolutionKernels>(target)),
        winograd_(kernels_for<WinogradKernels>(target)),
        shape_(shape),
        epilogue_(epilogue),
        tiles_(tiles),
        channels_(shape.input_channels),
        depth_(product({shape.taps(), channels_})),
        recovers_(tap_stride == 0) {
    if (tap_stride == channels_) return;
    weight_offsets_.resize(depth_);
    const Size taps = shape.taps(), channels = channels_, step = recovers_ ? panel_width : taps;
    for (Size tap = 0; tap < taps; ++tap) {
      const Size first = recovers_ ? tap * channels * panel_width : tap;
      for (Size channel = 0; channel < channels; ++channel)
        weight_offsets_[tap * channels + channel] = first + channel * step;
    }
  }

  Size scratch_size() const { return product({depth_, panel_width, recovers_ ? 2 : 1}); }

  // For `count` tiles of one line.
  void run(const Operands& operands, Size first, Size count, const WinogradVerdict* verdicts) const {
    Pixel pixels[panel_width];
    Size waiting = 0;
    for (Size i = 0; i < count; ++i) {
      const auto [is_sound, blanks] = verdicts[i];
      if (is_sound && blanks == 0) continue;
      const auto [sample, top, left] = tiles_.corner_of(first + i);
      const Size rows = tiles_.down.outputs_from(top, 1), columns = tiles_.across.outputs_from(left, 1);
      for (Size y = 0; y < rows; ++y) {
        for (Size x = 0; x < columns; ++x) {
          const Pixel pixel{sample, top + y * tiles_.down.step, left + x * tiles_.across.step};
          if (!is_sound) {
            pixels[waiting++] = pixel;
            if (waiting == panel_width) convolve(operands, pixels, std::exchange(waiting, 0));
          } else if (blanks >> (4 * y + x) & 1) {
            std::copy_n(operands.bias, shape_.output_channels, operands.output + output_offset(pixel));
            finish(operands, pixel);
          }
        }
      }
    }
    if (waiting > 0) convolve(operands, pixels, waiting);
  }

 private:
  using Pixel = WinogradTiles::Corner;

  // Writes an output's window as one column of a panel.
  void copy_window(const float* input, Pixel pixel, float* column) const {
    const ConvolutionAxis &height = shape_.height, &width = shape_.width;
    for (Size y = 0; y < height.kernel; ++y) {
      const float* row = shape_.input_row(input, pixel.sample, 0, pixel.top * height.stride + y * height.dilation);
      for (Size x = 0; x < width.kernel; ++x) {
        const Size index = row ? width.source.at(pixel.left * width.stride + x * width.dilation) : IndexTable::outside;
        for (Size channel = 0; channel < channels_; ++channel, column += panel_width) {
          *column = index == IndexTable::outside ? 0 : row[index * channels_ + channel];
        }
      }
    }
  }

  Size output_offset(Pixel pixel) const {
    const Size row = pixel.sample * tiles_.down.outputs + pixel.top;
    return (row * tiles_.across.outputs + pixel.left) * shape_.output_channels;
  }

  void convolve(const Operands& operands, const Pixel* pixels, Size count) const {
    float *windows = operands.scratch, *recovered = windows + depth_ * panel_width;
    for (Size i = 0; i < count; ++i) copy_window(operands.input, pixels[i], windows + i);
    const Size filters = shape_.output_channels;
    const bool is_dense = weight_offsets_.empty();
    for (Size first = 0; first < filters; first += panel_width) {
      const Size rows = std::min<Size>(panel_width, filters - first);
      float sums[panel_width * panel_width];
      for (Size row = 0; row < rows; ++row) std::fill_n(sums + row * panel_width, count, operands.bias[first + row]);
      if (recovers_) {
        winograd_.recover(operands.transformed + first * channels_, round_up(filters, panel_width) * channels_,
                          tiles_.across.side, channels_ * panel_width, recovered);
      }
      gemm_.multiply({.a = recovers_ ? recovered : operands.plain + first * depth_,
                      .rows = rows,
                      .row_stride = recovers_ ? 1 : depth_,
                      .run_length = is_dense ? depth_ : 1,
                      .run_offsets = is_dense ? nullptr : weight_offsets_.data(),
                      .runs = is_dense ? 1 : depth_,
                      .panels = windows,
                      .columns = count,
                      .output = sums,
                      .output_stride = panel_width,
                      .bias = sums,
                      .bias_stride = panel_width});
      for (Size i = 0; i < count; ++i) {
        float* output = operands.output + output_offset(pixels[i]) + first;
        for (Size row = 0; row < rows; ++row) output[row] = sums[row * panel_width + i];
      }
    }
    for (Size i = 0; i < count; ++i) finish(operands, pixels[i]);
  }

  void finish(const Operands& operands, Pixel pixel) const {
    const Size offset = output_offset(pixel);
    convolution_.finish(operands.output + offset, shape_.output_channels,
                        operands.residual ? operands.residual + offset : nullptr, epilogue_.activation);
  }

  const GemmKernels& gemm_;
  const ConvolutionKernels& convolution_;
  const WinogradKernels& winograd_;
  const ConvolutionGeometry& shape_;
  const Epilogue& epilogue_;
  const WinogradTiles& tiles_;
  const Size channels_, depth_;
  const bool recovers_;
  std::vector<Size> weight_offsets_;  // of each k within a filter, unless they are adjacent
};

}  // namespace armnn_py
