#include "kernels/winograd.hpp"

#include "kernels/activation_math.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// F(4x4, 3x3) interpolates at 0, +-a, +-b and infinity, which is three times as accurate as at +-1 and +-2.
constexpr float a = 0.625f, b = 1.5f;

// Down a tile of one row, both transforms do nothing.
ARMNN_INLINE void spread(const Float (&d)[1], Float (&out)[1]) { out[0] = d[0]; }
ARMNN_INLINE void collect(const Float (&m)[1], Float (&out)[1]) { out[0] = m[0]; }

constexpr int points_for(int outputs) { return outputs == 1 ? 1 : outputs + 2; }

// B^T * d
ARMNN_INLINE void spread(const Float (&d)[4], Float (&out)[4]) {
  out[0] = d[0] - d[2];
  out[1] = d[1] + d[2];
  out[2] = d[2] - d[1];
  out[3] = d[1] - d[3];
}

ARMNN_INLINE void spread(const Float (&d)[6], Float (&out)[6]) {
  const Float even_a = fma(d[2], -b * b, d[4]), odd_a = fma(d[1], -b * b, d[3]);
  const Float even_b = fma(d[2], -a * a, d[4]), odd_b = fma(d[1], -a * a, d[3]);
  out[0] = fma(d[0], a * a * b * b, fma(d[2], -a * a - b * b, d[4]));
  out[1] = fma(odd_a, a, even_a);
  out[2] = fma(odd_a, -a, even_a);
  out[3] = fma(odd_b, b, even_b);
  out[4] = fma(odd_b, -b, even_b);
  out[5] = fma(d[1], a * a * b * b, fma(d[3], -a * a - b * b, d[5]));
}

// A^T * m
ARMNN_INLINE void collect(const Float (&m)[4], Float (&out)[2]) {
  out[0] = m[0] + m[1] + m[2];
  out[1] = m[1] - m[2] - m[3];
}

ARMNN_INLINE void collect(const Float (&m)[6], Float (&out)[4]) {
  const Float even_a = m[1] + m[2], odd_a = m[1] - m[2], even_b = m[3] + m[4], odd_b = m[3] - m[4];
  out[0] = m[0] + even_a + even_b;
  out[1] = fma(odd_a, a, odd_b * b);
  out[2] = fma(even_a, a * a, even_b * (b * b));
  out[3] = fma(odd_a, a * a * a, fma(odd_b, b * b * b, m[5]));
}

template <int Rows, int Columns>
__attribute__((flatten)) void transform_input(const WinogradInput& run) {
  constexpr int down = points_for(Rows), across = points_for(Columns);
  const Size pitch = run.pitch, step = run.points.point_stride;
  for (Size tile = 0; tile < run.tiles; ++tile) {
    for_each_vector(run.points.channels, [&](Size channel, auto lanes) {
      Float halfway[down][across];
      const float* const* pixels = run.pixels + tile * Columns;
      ARMNN_UNROLL
      for (int y = 0; y < down; ++y, pixels += pitch) {
        Float in[across];
        ARMNN_UNROLL
        for (int x = 0; x < across; ++x) in[x] = in_register(load(pixels[x] + channel, lanes));
        spread(in, halfway[y]);
      }
      float* top = run.points.data + tile * run.points.tile_stride + channel;
      ARMNN_UNROLL
      for (int v = 0; v < across; ++v, top += step) {
        Float in[down], out[down];
        ARMNN_UNROLL
        for (int y = 0; y < down; ++y) in[y] = halfway[y][v];
        spread(in, out);
        float* point = opaque(top);
        ARMNN_UNROLL
        for (int u = 0; u < down; ++u, point += across * step) store(point, out[u]);
      }
    });
  }
}

void activate_pixels(const WinogradOutput& run) {
  const Size at_once = run.column_stride == run.points.channels ? run.columns : 1;
  for (Size y = 0; y < run.rows; ++y) {
    for (Size x = 0; x < run.columns; x += at_once) {
      float* pixels = run.output + y * run.row_stride + x * run.column_stride;
      activate_span(run.activation, pixels, pixels, at_once * run.points.channels);
    }
  }
}

template <int Rows, int Columns>
__attribute__((flatten)) void transform_output(const WinogradOutput& run) {
  constexpr int down = points_for(Rows), across = points_for(Columns);
  const Size step = run.points.point_stride, column_stride = run.column_stride;
  const Clamp clamp(run.activation);
  for (Size column = 0; column < run.columns; column += Columns) {
    const Size columns = run.columns - column;
    for_each_vector(run.points.channels, [&](Size channel, auto lanes) {
      Float halfway[across][Rows];
      const float* top = run.points.data + column / Columns * run.points.tile_stride + channel;
      ARMNN_UNROLL
      for (int v = 0; v < across; ++v, top += step) {
        Float in[down];
        const float* point = opaque(top);
        ARMNN_UNROLL
        for (int u = 0; u < down; ++u, point += across * step) in[u] = in_register(load(point));
        collect(in, halfway[v]);
      }
      const Float bias = load(run.bias + channel, lanes);
      ARMNN_UNROLL
      for (int y = 0; y < Rows; ++y) {
        if (y >= run.rows) break;
        Float in[across], out[Columns];
        ARMNN_UNROLL
        for (int v = 0; v < across; ++v) in[v] = halfway[v][y];
        collect(in, out);
        Size offset = y * run.row_stride + column * column_stride + channel;
        ARMNN_UNROLL
        for (int x = 0; x < Columns; ++x, offset += column_stride) {
          if (x >= columns) break;
          const Float sum = run.residual ? out[x] + bias + load(run.residual + offset, lanes) : out[x] + bias;
          store(run.output + offset, clamp.applies ? clamp(sum) : sum, lanes);
        }
      }
    });
  }
  if (!clamp.is_enough) activate_pixels(run);
}

template <int Rows, int Columns>
constexpr WinogradKernels::Transforms transforms{transform_input<Rows, Columns>, transform_output<Rows, Columns>};

}  // namespace

template <>
const WinogradKernels& table() {
  static constexpr WinogradKernels kernels{width, transforms<2, 2>, transforms<4, 4>, transforms<1, 4>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
