#include "kernels/winograd.hpp"

#include "kernels/activation_math.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// F(4x4, 3x3) interpolates at 0, +-a, +-b and infinity, which is three times as accurate as at +-1 and +-2.
constexpr float a = 0.625f, b = 1.5f;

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

template <int Tile>
__attribute__((flatten)) void transform_input(const WinogradInput& run) {
  constexpr int side = Tile + 2;
  for (Size tile = 0; tile < run.tiles; ++tile) {
    for_each_vector(run.points.channels,
                    [&, pitch = run.pitch, step = run.points.point_stride](Size channel, auto lanes) {
                      Float halfway[side][side], in[side], out[side];
                      const float* const* pixels = run.pixels + tile * Tile;
                      ARMNN_UNROLL
                      for (int y = 0; y < side; ++y, pixels += pitch) {
                        ARMNN_UNROLL
                        for (int x = 0; x < side; ++x) in[x] = in_register(load(pixels[x] + channel, lanes));
                        spread(in, halfway[y]);
                      }
                      float* top = run.points.data + tile * run.points.tile_stride + channel;
                      ARMNN_UNROLL
                      for (int v = 0; v < side; ++v, top += step) {
                        ARMNN_UNROLL
                        for (int y = 0; y < side; ++y) in[y] = halfway[y][v];
                        spread(in, out);
                        float* point = opaque(top);
                        ARMNN_UNROLL
                        for (int u = 0; u < side; ++u, point += side * step) store(point, out[u]);
                      }
                    });
  }
}

template <int Tile>
__attribute__((flatten)) void transform_output(const WinogradOutput& run) {
  constexpr int side = Tile + 2;
  const Size channels = run.points.channels, step = run.points.point_stride;
  const Clamp clamp(run.activation);
  for (Size column = 0; column < run.columns; column += Tile) {
    const Size columns = run.columns - column;
    for_each_vector(channels, [&](Size channel, auto lanes) {
      Float halfway[side][Tile], in[side], out[Tile];
      const float* top = run.points.data + column / Tile * run.points.tile_stride + channel;
      ARMNN_UNROLL
      for (int v = 0; v < side; ++v, top += step) {
        const float* point = opaque(top);
        ARMNN_UNROLL
        for (int u = 0; u < side; ++u, point += side * step) in[u] = in_register(load(point));
        collect(in, halfway[v]);
      }
      const Float bias = load(run.bias + channel, lanes);
      ARMNN_UNROLL
      for (int y = 0; y < Tile; ++y) {
        if (y >= run.rows) break;
        ARMNN_UNROLL
        for (int v = 0; v < side; ++v) in[v] = halfway[v][y];
        collect(in, out);
        Size offset = y * run.row_stride + column * channels + channel;
        ARMNN_UNROLL
        for (int x = 0; x < Tile; ++x, offset += channels) {
          if (x >= columns) break;
          const Float sum = run.residual ? out[x] + bias + load(run.residual + offset, lanes) : out[x] + bias;
          store(run.output + offset, clamp.applies ? clamp(sum) : sum, lanes);
        }
      }
    });
  }
  for (Size y = 0; y < run.rows && !clamp.is_enough; ++y) {
    float* row = run.output + y * run.row_stride;
    activate_span(run.activation, row, row, run.columns * channels);
  }
}

}  // namespace

template <>
const WinogradKernels& table() {
  static constexpr WinogradKernels kernels{
      width, {transform_input<2>, transform_output<2>}, {transform_input<4>, transform_output<4>}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
