// The commonest depthwise layer, two rows of the output at a time. Its sums run in the same order as all the others'.
#pragma once

#include "kernels/activation_math.hpp"
#include "kernels/convolution.hpp"
#include "kernels/gemm.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// NEON loads part of a vector lane by lane, which would double the code of each kernel. So there only the most general
// one does the channels after the last whole vector, before the others run.
constexpr bool leaves_last_channels = width == 4;

// Fetches what the next call needs of so many vectors, in the order of memory: the input after `newest`, and the
// output. That is for the slow shared cache of Xeons. With AVX2 on Zen 3 it cost 15%.
template <int Vectors, int Stride>
ARMNN_INLINE void fetch_ahead(const DepthwiseRow& row, const float* newest, Size start, Size done) {
  const float* next_input = displaced(newest, row.input_ahead + done * Stride);
  const float* next_output = displaced(row.output, row.output_ahead + start + done);
  ARMNN_UNROLL
  for (int i = 0; i < Vectors * width && width == 16; i += 16)
    prefetch(next_input, i * Stride), prefetch(next_output, i);
}

// `Down` is the stride between the two rows, or 0 for a single row.
template <int Across, int Down, int Pixels, int Vectors>
struct SquareTile {
  static constexpr int rows = Down ? 2 : 1, span = (Pixels - 1) * Across + 3;

  Float sums[rows][Pixels][Vectors];

  // Calls body(sum, address) on every register, with its place in a tensor of the output's shape.
  template <class T, class Body>
  ARMNN_INLINE void for_each(T* corner, Size pixel_stride, Size row_stride, Body body) {
    ARMNN_UNROLL
    for (int y = 0; y < rows; ++y) {
      T* pixel = corner + y * row_stride;
      ARMNN_UNROLL
      for (int x = 0; x < Pixels; ++x, pixel = opaque(pixel + pixel_stride)) {
        ARMNN_UNROLL
        for (int v = 0; v < Vectors; ++v) body(sums[y][x][v], pixel + v * width);
      }
    }
  }

  // Each input is loaded once for both rows. Only the first and the last pixel can be padding.
  template <int Line, class Lanes>
  ARMNN_INLINE void add_line(const float* const* pixels, const float* panel, Size channel, Size channels, Lanes lanes) {
    constexpr auto reaches = [](int y) { return Line >= y * Down && Line < y * Down + 3; };
    Float weights[rows][3][Vectors];
    ARMNN_UNROLL
    for (int i = 0; i < rows * 3 * Vectors; ++i) {
      const int y = i / Vectors / 3, tap = i / Vectors % 3, v = i % Vectors;
      if (reaches(y)) weights[y][tap][v] = load(panel + (3 * (Line - y * Down) + tap) * panel_width + v * width);
    }
    const float* from = nullptr;
    ARMNN_UNROLL
    for (int x = 0; x < span; ++x) {
      from = opaque(x < 2 || x == span - 1 ? pixels[x] + channel : from + channels);
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Float input = in_register(load(from + v * width, lanes));
        ARMNN_UNROLL
        for (int i = 0; i < rows * 3; ++i) {
          const int y = i / 3, tap = i % 3, own = (x - tap) / Across;
          if (!reaches(y) || x < tap || own >= Pixels || x != own * Across + tap) continue;
          sums[y][own][v] = in_register(fma(input, weights[y][tap][v], sums[y][own][v]));
        }
      }
    }
  }

  template <int Line = 0, class Lanes>
  ARMNN_INLINE void add_lines(const DepthwiseRow& row, Size pixel, const float* panel, Size channel, Size channels,
                              Lanes lanes) {
    add_line<Line>(row.rows[Line] + pixel * Across, opaque(panel), channel, channels, lanes);
    if constexpr (Line < Down + 2) add_lines<Line + 1>(row, pixel, panel, channel, channels, lanes);
  }

  template <class Lanes>
  ARMNN_INLINE void run(const DepthwiseRow& row, const Clamp& clamp, Size pixel, Size channel, Lanes lanes) {
    const Size channels = row.channels, corner = pixel * channels + channel, lane = channel & (panel_width - 1);
    ARMNN_UNROLL
    for (int i = 0; i < rows * Pixels; ++i) {
      const float* const bias = to_load_again(row.bias + channel);
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[i / Pixels][i % Pixels][v] = load(bias + v * width, lanes);
    }
    add_lines(row, pixel, row.panels + 9 * (channel - lane) + lane, channel, channels, lanes);
    if (row.residual) {
      for_each(row.residual + corner, channels, row.output_stride,
               [&](Float& sum, const float* from) { sum = sum + load(from, lanes); });
    }
    clamp.on_all([&](auto body) {
      ARMNN_UNROLL
      for (int i = 0; i < rows * Pixels * Vectors; ++i)
        body(sums[i / Vectors / Pixels][i / Vectors % Pixels][i % Vectors]);
    });
    for_each(row.output + corner, channels, row.output_stride, [&](Float& sum, float* to) { store(to, sum, lanes); });
    ARMNN_UNROLL
    for (int y = 0; y < rows; ++y) {
      const float* const newest = row.rows[Down + 2 - y][pixel * Across + 1];
      fetch_ahead<Pixels * Vectors, Across>(row, newest, y * row.output_stride + pixel * channels, channel * Pixels);
    }
  }
};

template <int Across, int Down, int Pixels>
__attribute__((flatten, noinline)) void square_tiles(const DepthwiseRow& shared, Size pixel, Size count) {
  const DepthwiseRow row = shared;
  const Clamp clamp(row.activation);
  // NEON has the registers for two vectors, which it loads as one.
  constexpr int wide = width == 4 ? 2 : 1;
  for (; count > 0; --count, pixel += Pixels) {
    Size channel = 0;
    for (; channel + wide * width <= row.channels; channel += wide * width) {
      SquareTile<Across, Down, Pixels, wide>().run(row, clamp, pixel, channel, AllLanes{});
    }
    if constexpr (leaves_last_channels) {
      if (channel + width <= row.channels)
        SquareTile<Across, Down, Pixels, 1>().run(row, clamp, pixel, channel, AllLanes{});
    } else if (width > 1 && channel < row.channels) {
      SquareTile<Across, Down, Pixels, 1>().run(row, clamp, pixel, channel, int(row.channels - channel));
    }
  }
}

template <int Across, int Down>
void square_rows(const DepthwiseRow& row) {
  const Size threes = -row.pixels & 3, fours = (row.pixels - 3 * threes) / 4;
  if (fours) square_tiles<Across, Down, 4>(row, 0, fours);
  if (threes) square_tiles<Across, Down, 3>(row, 4 * fours, threes);
  for (int y = 0; y <= bool(Down) && !Clamp(row.activation).is_enough; ++y) {
    float* const output = row.output + y * row.output_stride;
    activate_span(row.activation, output, output, row.pixels * row.channels);
  }
}

void square_kernel(const DepthwiseRow& row, Size down) {
  constexpr void (*kernels[2][3])(const DepthwiseRow&) = {{square_rows<1, 0>, square_rows<1, 1>, square_rows<1, 2>},
                                                          {square_rows<2, 0>, square_rows<2, 1>, square_rows<2, 2>}};
  kernels[row.stride - 1][down](row);
}

}  // namespace
}  // namespace armnn_py::ARMNN_ISA
