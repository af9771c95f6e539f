#include "kernels/winograd.hpp"

#include "kernels/activation_math.hpp"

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
void transform_input(const WinogradInput& run) {
  constexpr int side = Tile + 2;
  const Size channels = run.channels, point_stride = run.point_stride;
  for (Size tile = 0; tile < run.tiles; ++tile) {
    const float* pixels[side][side];
    for (int x = 0; x < side; ++x) {
      const Size index = run.columns[tile * Tile + x];
      ARMNN_UNROLL
      for (int y = 0; y < side; ++y)
        pixels[x][y] = run.rows[y] && index >= 0 ? run.rows[y] + index * channels : run.zeros;
    }
    for_each_vector(channels, [&](Size channel, auto lanes) {
      Float halfway[side][side], in[side], out[side];
      for (int x = 0; x < side; ++x) {
        ARMNN_UNROLL
        for (int y = 0; y < side; ++y) in[y] = load(pixels[x][y] + channel, lanes);
        spread(in, halfway[x]);
      }
      float* point = run.points + tile * channels + channel;
      for (int u = 0; u < side; ++u) {
        ARMNN_UNROLL
        for (int x = 0; x < side; ++x) in[x] = halfway[x][u];
        spread(in, out);
        ARMNN_UNROLL
        for (int v = 0; v < side; ++v, point += point_stride) store(point, out[v], lanes);
      }
    });
  }
}

template <int Tile>
void transform_output(const WinogradOutput& run) {
  constexpr int side = Tile + 2;
  const Size channels = run.channels, point_stride = run.point_stride;
  const bool is_relu = run.activation.function == ActivationFunction::relu;
  for (Size column = 0; column < run.columns; column += Tile) {
    const Size columns = run.columns - column;
    for_each_vector(channels, [&](Size channel, auto lanes) {
      Float halfway[side][Tile], in[side], out[Tile];
      const float* points = run.points + column / Tile * channels + channel;
      for (int v = 0; v < side; ++v) {
        ARMNN_UNROLL
        for (int u = 0; u < side; ++u) in[u] = load(points + (u * side + v) * point_stride, lanes);
        collect(in, halfway[v]);
      }
      const Float bias = load(run.bias + channel, lanes);
      for (Size y = 0; y < run.rows; ++y) {
        ARMNN_UNROLL
        for (int v = 0; v < side; ++v) in[v] = halfway[v][y];
        collect(in, out);
        ARMNN_UNROLL
        for (int x = 0; x < Tile; ++x) {
          if (x >= columns) break;
          const Size offset = y * run.row_stride + (column + x) * channels + channel;
          const Float sum = run.residual ? out[x] + bias + load(run.residual + offset, lanes) : out[x] + bias;
          store(run.output + offset, is_relu ? relu(sum) : sum, lanes);
        }
      }
    });
  }
  if (is_relu || run.activation.function == ActivationFunction::identity) return;
  for (Size y = 0; y < run.rows; ++y) {
    float* row = run.output + y * run.row_stride;
    activate_span(run.activation, row, row, run.columns * channels);
  }
}

}  // namespace

template <>
const WinogradKernels& table() {
  static constexpr WinogradKernels kernels{{transform_input<2>, transform_output<2>},
                                           {transform_input<4>, transform_output<4>}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
