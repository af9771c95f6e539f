#include "kernels/convolution.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/depthwise_3x3.hpp"
#include "kernels/gemm.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

void finish(float* sums, Size count, const float* residual, const Activation& activation) {
  if (residual) {
    for_each_vector(
        count, [&](Size i, auto lanes) { store(sums + i, load(sums + i, lanes) + load(residual + i, lanes), lanes); });
  }
  if (activation.function != ActivationFunction::none) activate_span(activation, sums, sums, count);
}

constexpr int depthwise_tile = width > 1 ? 8 : 2;

// Adjacent taps share their inputs, so each is loaded once. Neighbouring vectors share the look-up of their pixel.
template <int Taps, int Stride, int Vectors, int Pixels, class Lanes>
ARMNN_INLINE void add_taps(Float (*sums)[Pixels], const float* const* pixels, const float* panel, Size channel,
                           Lanes lanes) {
  Float weights[Vectors][Taps];
  ARMNN_UNROLL
  for (int i = 0; i < Vectors * Taps; ++i) {
    weights[i % Vectors][i / Vectors] = load(panel + i / Vectors * panel_width + i % Vectors * width);
  }
  ARMNN_UNROLL
  for (int x = 0; x < (Pixels - 1) * Stride + Taps; ++x) {
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Float input = in_register(load(pixels[x] + channel + v * width, lanes));
      ARMNN_UNROLL
      for (int tap = 0; tap < Taps; ++tap) {
        const int i = (x - tap) / Stride;
        if (x >= tap && i < Pixels && x == i * Stride + tap) sums[v][i] = fma(input, weights[v][tap], sums[v][i]);
      }
    }
  }
}

// One row of a kernel of any width. `Stride` is the row's own, or 0 where that is not a common one.
template <int Stride, int Pixels, class Lanes>
ARMNN_INLINE void add_row(Float (&sums)[Pixels], const DepthwiseRow& row, const float* const* pixels,
                          const float* panel, Size channel, Lanes lanes) {
  Size x = 0;
  if constexpr (Stride > 0) {
    for (; x + 3 <= row.kernel_columns; x += 3) {
      add_taps<3, Stride, 1>(&sums, opaque(pixels + x), panel + x * panel_width, channel, lanes);
    }
  }
  for (; x < row.kernel_columns; ++x) {
    const Float weight = load(panel + x * panel_width);
    const float* const* tap = opaque(pixels + x * row.dilation);
    ARMNN_UNROLL
    for (int i = 0; i < Pixels; ++i)
      sums[i] = fma(load(tap[i * (Stride ? Stride : row.stride)] + channel, lanes), weight, sums[i]);
  }
}

// One row of the kernel, where each lane reads all the channels of its group.
template <int Pixels, class Lanes>
ARMNN_INLINE void add_groups(Float (&sums)[Pixels], const DepthwiseRow& row, const float* const* pixels,
                             const float* panel, Size channel, Lanes lanes) {
  const Int group_starts = truncate_to_int(lane_numbers()) & Int(int(-row.group));
  for (Size x = 0; x < row.kernel_columns; ++x, pixels += row.dilation) {
    Float inputs[Pixels];
    ARMNN_UNROLL
    for (int i = 0; i < Pixels; ++i) inputs[i] = load(pixels[i * row.stride] + channel, lanes);
    for (int member = 0; member < row.group; ++member, panel += panel_width) {
      const Float weight = load(panel);
      ARMNN_UNROLL
      for (int i = 0; i < Pixels; ++i) sums[i] = fma(permute(inputs[i], group_starts + Int(member)), weight, sums[i]);
    }
  }
}

// `Stride` and `Columns` are the row's own, or 0 where those are not common ones.
template <int Stride, int Columns, bool Grouped, int Pixels>
__attribute__((flatten, noinline)) void depthwise_tiles(const DepthwiseRow& row, Size pixel, Size count,
                                                        bool only_last_channels) {
  const Size stride = Stride ? Stride : row.stride, columns = Columns ? Columns : row.kernel_columns;
  const Size channels = row.channels, row_weights = Grouped ? columns * row.group : columns;
  const Clamp clamp(row.activation);
  for (; count > 0; --count, pixel += Pixels) {
    const Size start = pixel * channels;
    // Only the last row is new to the cache.
    const float* newest = row.rows[row.kernel_rows - 1][pixel * stride + columns / 2];
    const auto tile = [&]<int Vectors>(Size channel, auto lanes) {
      Float sums[Vectors][Pixels];
      // Calls body(sum, address) on every register, with its place in the pixels from `first` on.
      const auto over = [&](auto* first, auto next, auto body) {
        ARMNN_UNROLL
        for (int i = 0; i < Pixels; ++i, first = next(first)) {
          ARMNN_UNROLL
          for (int v = 0; v < Vectors; ++v) body(sums[v][i], first + v * width);
        }
      };
      const auto same_again = [](const float* from) { return to_load_again(from); };
      const auto next_pixel = [&](auto* from) { return opaque(from + channels); };
      over(row.bias + channel, same_again, [&](Float& sum, const float* from) { sum = load(from, lanes); });
      const Size lane = channel & (panel_width - 1);
      const float* panel = row.panels + (channel - lane) * row.kernel_rows * row_weights + lane;
      for (Size y = 0; y < row.kernel_rows; ++y, panel += row_weights * panel_width) {
        const float* const* pixels = opaque(row.rows[y] + pixel * stride);
        if constexpr (Grouped) {
          add_groups(sums[0], row, pixels, panel, channel, lanes);
        } else if constexpr (Columns > 0) {
          add_taps<Columns, Stride, Vectors>(sums, pixels, panel, channel, lanes);
        } else {
          add_row<Stride>(sums[0], row, pixels, panel, channel, lanes);
        }
      }
      if (row.residual) {
        over(row.residual + start + channel, next_pixel,
             [&](Float& sum, const float* from) { sum = sum + load(from, lanes); });
      }
      clamp.on_all([&](auto body) { over(row.bias, same_again, [&](Float& sum, const float*) { body(sum); }); });
      over(row.output + start + channel, next_pixel, [&](Float& sum, float* to) { store(to, sum, lanes); });
      fetch_ahead<Pixels * Vectors, (Stride ? Stride : 1)>(row, newest, start, channel * Pixels);
    };
    Size done = Stride == 0 && only_last_channels ? channels & -width : 0;
    if constexpr (Columns > 0 && width == 4) {
      for (; done + 2 * width <= channels; done += 2 * width) tile.template operator()<2>(done, AllLanes{});
    }
    for (; done + width <= channels; done += width) tile.template operator()<1>(done, AllLanes{});
    if constexpr (width > 1 && (Stride == 0 || !leaves_last_channels)) {
      if (done < channels) tile.template operator()<1>(done, int(channels - done));
    }
    if (clamp.is_enough || only_last_channels) continue;
    activate_span(row.activation, row.output + start, row.output + start, Pixels * channels);
  }
}

// The tiles of a row are nearly equal, since one of few pixels would wait on its own sums.
template <int Stride, int Columns, bool Grouped = false, int Pixels = depthwise_tile>
void depthwise_from(const DepthwiseRow& row, Size pixel, Size tiles, bool only_last_channels = false) {
  if (const Size count = row.pixels - pixel - tiles * (Pixels - 1); count > 0) {
    depthwise_tiles<Stride, Columns, Grouped, Pixels>(row, pixel, count, only_last_channels);
    pixel += count * Pixels;
    tiles -= count;
  }
  if constexpr (Pixels > 1) {
    if (tiles > 0) depthwise_from<Stride, Columns, Grouped, Pixels - 1>(row, pixel, tiles, only_last_channels);
  }
}

Size tiles_of(const DepthwiseRow& row) { return (row.pixels + depthwise_tile - 1) / depthwise_tile; }

bool needs_last_channels(const DepthwiseRow& row) { return leaves_last_channels && row.channels % width != 0; }

void depthwise(const DepthwiseRow& row) {
  const Size stride = row.dilation == 1 ? row.stride : 0, tiles = tiles_of(row);
  if (row.group > 1) return depthwise_from<0, 0, true>(row, 0, tiles);
  const bool is_five = row.kernel_columns == 5;
  if (stride != 1 && !(stride == 2 && is_five)) return depthwise_from<0, 0>(row, 0, tiles);
  if (needs_last_channels(row)) depthwise_from<0, 0>(row, 0, tiles, true);
  if (stride == 2) return depthwise_from<2, 5>(row, 0, tiles);
  is_five ? depthwise_from<1, 5>(row, 0, tiles) : depthwise_from<1, 0>(row, 0, tiles);
}

void depthwise_3x3(const DepthwiseRow& row, Size down) {
  for (int y = 0; needs_last_channels(row) && y <= bool(down); ++y) {
    DepthwiseRow own = row;
    own.rows += y * down, own.output += y * row.output_stride;
    if (row.residual) own.residual += y * row.output_stride;
    depthwise_from<0, 0>(own, 0, tiles_of(own), true);
  }
  square_kernel(row, down);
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
  static constexpr ConvolutionKernels kernels{width, depthwise, depthwise_3x3, narrow, finish};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
