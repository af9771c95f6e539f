#include "kernels/convolution.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/gemm.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

void finish(float* sums, Size count, const float* residual, const Activation& activation) {
  if (residual) {
    for_each_vector(
        count, [&](Size i, auto lanes) { store(sums + i, load(sums + i, lanes) + load(residual + i, lanes), lanes); });
  }
  if (activation.function != ActivationFunction::identity) activate_span(activation, sums, sums, count);
}

constexpr int depthwise_tile = 8;

// Adjacent taps share their inputs, so each is loaded once.
template <int Taps, int Stride, int Pixels, class Lanes>
ARMNN_INLINE void add_taps(Float (&sums)[Pixels], const float* const* pixels, const float* panel, Size channel,
                           Lanes lanes) {
  Float weights[Taps];
  ARMNN_UNROLL
  for (int tap = 0; tap < Taps; ++tap) weights[tap] = load(panel + tap * panel_width);
  ARMNN_UNROLL
  for (int x = 0; x < (Pixels - 1) * Stride + Taps; ++x) {
    const Float input = in_register(load(pixels[x] + channel, lanes));
    ARMNN_UNROLL
    for (int tap = 0; tap < Taps; ++tap) {
      const int i = (x - tap) / Stride;
      if (x >= tap && i < Pixels && x == i * Stride + tap) sums[i] = fma(input, weights[tap], sums[i]);
    }
  }
}

// `Stride` is 0 for a dilated kernel, or a stride above 2.
template <int Stride, int Pixels>
__attribute__((flatten, noinline)) void depthwise_tiles(const DepthwiseRow& row, Size pixel, Size count) {
  const Size stride = Stride ? Stride : row.stride, channels = row.channels, columns = row.kernel_columns;
  const Size panel_stride = row.kernel_rows * columns * panel_width;
  const Clamp clamp(row.activation);
  for (; count > 0; --count, pixel += Pixels) {
    const Size start = pixel * channels;
    // Only the last row is new to the cache. What the next tile needs is fetched in the order of memory.
    const float* upcoming = row.rows[row.kernel_rows - 1][(pixel + Pixels - 1) * stride];
    for_each_vector(channels, [&](Size channel, auto lanes) {
      const float* panel = row.panels + std::size_t(channel) / panel_width * panel_stride + channel % panel_width;
      Float sums[Pixels];
      const Float bias = load(row.bias + channel, lanes);
      ARMNN_UNROLL
      for (Float& sum : sums) sum = bias;
      for (Size y = 0; y < row.kernel_rows; ++y, panel += columns * panel_width) {
        const float* const* pixels = row.rows[y] + pixel * stride;
        Size x = 0;
        if constexpr (Stride > 0) {
          for (; x + 3 <= columns; x += 3)
            add_taps<3, Stride>(sums, pixels + x, panel + x * panel_width, channel, lanes);
          if (x + 2 == columns) {
            add_taps<2, Stride>(sums, pixels + x, panel + x * panel_width, channel, lanes);
            continue;
          }
        }
        for (; x < columns; ++x) {
          const Float weight = load(panel + x * panel_width);
          ARMNN_UNROLL
          for (int i = 0; i < Pixels; ++i) {
            sums[i] = fma(load(pixels[i * stride + x * row.dilation] + channel, lanes), weight, sums[i]);
          }
        }
      }
      float* output = row.output + start + channel;
      if (row.residual) {
        ARMNN_UNROLL
        for (int i = 0; i < Pixels; ++i) sums[i] = sums[i] + load(row.residual + start + channel + i * channels, lanes);
      }
      if (clamp.applies) {
        ARMNN_UNROLL
        for (Float& sum : sums) sum = clamp(sum);
      }
      ARMNN_UNROLL
      for (int i = 0; i < Pixels; ++i) {
        if (i * width % 16 == 0) {
          prefetch(upcoming, columns * channels + (channel * Pixels + i * width) * stride);
          prefetch(output, Pixels * channels + channel * (Pixels - 1) + i * width);
        }
        store(output + i * channels, sums[i], lanes);
      }
    });
    if (!clamp.is_enough) activate_span(row.activation, row.output + start, row.output + start, Pixels * channels);
  }
}

// The tiles of a row are nearly equal, since one of few pixels would wait on its own sums.
template <int Stride, int Pixels = depthwise_tile>
void depthwise_from(const DepthwiseRow& row, Size pixel, Size tiles) {
  if (const Size count = row.pixels - pixel - tiles * (Pixels - 1); count > 0) {
    depthwise_tiles<Stride, Pixels>(row, pixel, count);
    pixel += count * Pixels;
    tiles -= count;
  }
  if constexpr (Pixels > 1) {
    if (tiles > 0) depthwise_from<Stride, Pixels - 1>(row, pixel, tiles);
  }
}

void depthwise(const DepthwiseRow& row) {
  const Size stride = row.dilation == 1 ? row.stride : 0, tiles = (row.pixels + depthwise_tile - 1) / depthwise_tile;
  (stride == 1 ? depthwise_from<1> : stride == 2 ? depthwise_from<2> : depthwise_from<0>)(row, 0, tiles);
}

template <int Channels, int Vectors = register_count == 32 ? 6 : 12 / (Channels < 2 ? 2 : Channels)>
void narrow_pixels(const NarrowRow& row, Size channel, Size pixel) {
  for (; pixel + (Vectors - 1) * width < row.pixels; pixel += Vectors * width) {
    Float sums[Channels][Vectors];
    ARMNN_UNROLL
    for (int c = 0; c < Channels; ++c) {
      ARMNN_UNROLL
      for (Float& sum : sums[c]) sum = row.bias[channel + c];
    }
    for (Size k = 0; k < row.depth; ++k) {
      const float* input = row.input + pixel + row.offsets[k];
      Float weights[Channels];
      ARMNN_UNROLL
      for (int c = 0; c < Channels; ++c) weights[c] = row.panel[k * panel_width + channel + c];
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Float x = in_register(load(input + v * width));
        ARMNN_UNROLL
        for (int c = 0; c < Channels; ++c) sums[c][v] = fma(x, weights[c], sums[c][v]);
      }
    }
    ARMNN_UNROLL
    for (int c = 0; c < Channels; ++c) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v)
        store(row.output + (channel + c) * row.output_stride + pixel + v * width, sums[c][v]);
    }
  }
  if constexpr (Vectors > 1) {
    if (pixel < row.pixels) narrow_pixels<Channels, Vectors / 2>(row, channel, pixel);
  }
}

void narrow(const NarrowRow& row) {
  constexpr Size most = register_count == 32 ? 4 : 3;
  for (Size channel = 0, count; channel < row.channels; channel += count) {
    const Size left = row.channels - channel;
    count = left <= most ? left : left <= 2 * most ? (left + 1) / 2 : 3;
    (count == 1   ? narrow_pixels<1>
     : count == 2 ? narrow_pixels<2>
     : count == 3 ? narrow_pixels<3>
                  : narrow_pixels<most>)(row, channel, 0);
  }
}

}  // namespace

template <>
const ConvolutionKernels& table() {
  static constexpr ConvolutionKernels kernels{width, depthwise, narrow, finish};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
