#include "kernels/winograd.hpp"

#include "kernels/activation_math.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// F(4x4, 3x3) interpolates at 0, +-a, +-b and infinity, which is three times as accurate as at +-1 and +-2.
constexpr float a = 0.625f, b = 1.5f;

// An input may be this many times as large as another window's largest. That costs the window about two digits.
constexpr float widest_ratio = 128;
// The transforms and the sum over the channels enlarge no value by as much as this.
constexpr float headroom = 0x1p24f;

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

// As integers, magnitudes keep their order and NaN is the largest.
ARMNN_INLINE Int magnitude(Float x) { return bits(abs(x)); }

ARMNN_INLINE float largest_lane(Int magnitudes) {
  float lanes[width];
  store(lanes, fold_lanes(from_bits(magnitudes), [](Float x, Float y) { return from_bits(max(bits(x), bits(y))); }));
  return lanes[0];
}

ARMNN_INLINE bool reaches(const float* pixel, const float* gains, Size channels, float floor) {
  const auto any_reaches = [&](Size i, auto lanes) {
    return any(floor <= abs(load(pixel + i, lanes)) * load(gains + i, lanes));
  };
  Size i = 0;
  for (; i + width <= channels; i += width) {
    if (any_reaches(i, AllLanes{})) return true;
  }
  return i < channels && any_reaches(i, int(channels - i));
}

template <int Rows>
ARMNN_INLINE bool window_reaches(const WinogradInput& run, const float* const* corner, float floor) {
  constexpr int taps = Rows == 1 ? 3 : 9;
  for (int i = 0; i < taps; ++i) {
    // From the middle on, which is seldom padding.
    const Size tap = (i + taps / 2) % taps, channels = run.points.channels;
    if (reaches(corner[tap / 3 * run.pitch + tap % 3], run.gains.taps + tap * channels, channels, floor)) return true;
  }
  return false;
}

template <int Rows, int Columns>
ARMNN_INLINE WinogradVerdict judge(const WinogradInput& run, Size tile, float floor) {
  if (!__builtin_isfinite(floor)) return {false, 0};
  const float* const* pixels = run.pixels + tile * Columns;
  const Size rows = run.rows, columns = smaller(run.columns - tile * Columns, Columns);

  // Three windows in a row share a pixel, so the four in the middle of a 4x4 tile mostly settle it.
  bool is_settled = true;
  for (Size y = 0; y < rows; y += 3) {
    for (Size x = 0; x < columns; x += 3) {
      const float* shared = pixels[smaller(y + 2, rows - 1) * run.pitch + smaller(x + 2, columns - 1)];
      is_settled = is_settled && reaches(shared, run.gains.least, run.points.channels, floor);
    }
  }
  if (is_settled) return {true, 0};

  std::uint16_t blanks = 0;
  for (Size y = 0; y < rows; ++y) {
    for (Size x = 0; x < columns; ++x) {
      const float* const* corner = pixels + y * run.pitch + x;
      if (!window_reaches<Rows>(run, corner, __FLT_DENORM_MIN__)) {
        blanks |= 1 << (4 * y + x);
      } else if (!window_reaches<Rows>(run, corner, floor)) {
        return {false, 0};
      }
    }
  }
  return {true, blanks};
}

template <int Rows, int Columns>
__attribute__((flatten)) void transform_input(const WinogradInput& run) {
  constexpr int down = points_for(Rows), across = points_for(Columns);
  const Size pitch = run.pitch, step = run.points.point_stride;
  const auto weighed = [gains = run.gains.most](Int largest, Size channel, auto lanes) {
    return magnitude(from_bits(largest) * headroom * load(gains + channel, lanes));
  };
  // The peak of the two columns that a tile shares with the one before.
  Int shared_peak = 0;
  for_each_vector(run.points.channels, [&](Size channel, auto lanes) {
    Int largest = 0;
    for (int i = 0; i < 2 * down; ++i) {
      largest = max(largest, magnitude(load(run.pixels[i / 2 * pitch + i % 2] + channel, lanes)));
    }
    shared_peak = max(shared_peak, weighed(largest, channel, lanes));
  });
  for (Size tile = 0; tile < run.tiles; ++tile) {
    Int peak = shared_peak;
    shared_peak = 0;
    for_each_vector(run.points.channels, [&](Size channel, auto lanes) {
      Float halfway[down][across];
      Int middle = 0, right = 0;
      const float* const* pixels = run.pixels + tile * Columns;
      ARMNN_UNROLL
      for (int y = 0; y < down; ++y, pixels += pitch) {
        Float in[across];
        ARMNN_UNROLL
        for (int x = 0; x < across; ++x) {
          in[x] = in_register(load(pixels[x] + channel, lanes));
          Int& largest = x < Columns ? middle : right;
          if (x >= 2) largest = bits(in_register(from_bits(max(largest, magnitude(in[x])))));
        }
        spread(in, halfway[y]);
      }
      if (Columns > 2) peak = max(peak, weighed(middle, channel, lanes));
      shared_peak = max(shared_peak, weighed(right, channel, lanes));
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
    const float floor = largest_lane(max(peak, shared_peak)) * (1 / (headroom * widest_ratio));
    run.verdicts[tile] = judge<Rows, Columns>(run, tile, floor);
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

// Along each axis, the outer taps are multiples of the outer points, and the middle tap of point 1 less point 2.
void recover(const float* points, Size point_stride, Size tile, Size count, float* taps) {
  const Size side = tile + 2, firsts[] = {0, 1, side - 1};
  const float factors[] = {tile == 4 ? a * a * b * b : 1, tile == 4 ? a * (a * a - b * b) : 1, 1};
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 3; ++x, taps += count) {
      for (Size i = 0; i < count; i += width) {
        Float size = 0.0f;
        const auto point = [&](Size u, Size v) {
          const Float value = load(points + (u * side + v) * point_stride + i);
          size = size + abs(value);
          return value;
        };
        const auto row = [&](Size u) {
          const Float first = point(u, firsts[x]);
          return x == 1 ? first - point(u, 2) : first;
        };
        Float tap = row(firsts[y]);
        if (y == 1) tap = tap - row(2);
        // What is no more than the points' rounding errors was a zero, which must not let an outlier through.
        store(taps + i, select(abs(tap) < size * 0x1p-22f, 0.0f, tap * (factors[y] * factors[x])));
      }
    }
  }
}

template <int Rows, int Columns>
constexpr WinogradKernels::Transforms transforms{transform_input<Rows, Columns>, transform_output<Rows, Columns>};

}  // namespace

template <>
const WinogradKernels& table() {
  static constexpr WinogradKernels kernels{width, transforms<2, 2>, transforms<4, 4>, transforms<1, 4>, recover};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
