#include "kernels/instance_norm.hpp"

#include "kernels/activation_math.hpp"
#include "kernels/norm_range.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// A float32 partial sum takes this many terms before it moves to float64. Changing them changes bits.
constexpr Size plane_chunk = 64 * logical_lanes;
constexpr Size row_chunk = 64;

// How far ahead of a pass its input is fetched from memory, in elements.
constexpr Size prefetch_distance = 1024;

// The mean of four values spread unevenly, so that they don't all fall on a picture's edge. Exact if they are equal.
template <class T>
void pick_pivots(const NormChannels& in, float* pivots) {
  const T* input = static_cast<const T*>(in.input);
  const auto place = [&](double fraction) { return Size(double(in.count) * fraction) * in.step; };
  const Size a = place(0.1459), b = place(0.382), c = place(0.618), d = place(0.8541);
  for (Size channel = 0; channel < in.channels; ++channel, input += in.channel_stride) {
    const auto mean = [](float x, float y) { return x + (y - x) * 0.5f; };
    pivots[channel] =
        mean(mean(load_one(input + a), load_one(input + b)), mean(load_one(input + c), load_one(input + d)));
  }
}

template <class T>
void sum_planar(const NormBlock& block, const float* pivots, NormSums sums) {
  for (Size plane = 0; plane < block.columns; ++plane) {
    const Float pivot = pivots[plane];
    for (Size start = 0; start < block.length; start += plane_chunk) {
      const T* input = static_cast<const T*>(block.input) + plane * block.plane_stride + start;
      LaneSum first, second;
      for_each_part(smaller(plane_chunk, block.length - start), [&](int part, Size i, auto lanes) {
        const Float centred = keep_lanes(load(input + i, lanes) - pivot, lanes);
        first.parts[part] = first.parts[part] + centred;
        second.parts[part] = fma(centred, centred, second.parts[part]);
      });
      sums.first[plane] += first.fold();
      sums.second[plane] += second.fold();
    }
  }
}

ARMNN_INLINE void add_to(double* totals, Float values, int lanes) {
  float buffer[width];
  store(buffer, values);
  for (int lane = 0; lane < lanes; ++lane) totals[lane] += buffer[lane];
}

// Calls body<Vectors>(column, lanes) on groups of `Most` vectors, and on smaller ones for the rest of the columns.
template <int Most, class Body>
__attribute__((flatten)) ARMNN_INLINE void for_each_group(Size columns, Body body, Size column = 0) {
  for (; column + Most * width <= columns; column += Most * width) body.template operator()<Most>(column, AllLanes{});
  if constexpr (Most > 1) {
    for_each_group<Most / 2>(columns, body, column);
  } else if (column < columns) {
    body.template operator()<1>(column, int(columns - column));
  }
}

template <class T>
void sum_rows(const T* input, Size rows, Size stride, Size columns, const float* pivots, NormSums sums) {
  for_each_group<4>(columns, [=]<int Vectors>(Size column, auto lanes) {
    Float first[Vectors], second[Vectors];
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) first[v] = second[v] = 0.0f;
    for (Size row = 0; row < rows; ++row) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Size i = column + v * width;
        const Float centred = load(input + row * stride + i, lanes) - load(pivots + i, lanes);
        first[v] = first[v] + centred;
        second[v] = fma(centred, centred, second[v]);
      }
    }
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      add_to(sums.first + column + v * width, first[v], lanes);
      add_to(sums.second + column + v * width, second[v], lanes);
    }
  });
}

template <class T>
void sum_interleaved(const NormBlock& block, const float* pivots, NormSums sums) {
  const T* input = static_cast<const T*>(block.input);
  const Size columns = block.columns, rows = block.length / columns;
  for (Size row = 0; row < rows; row += row_chunk) {
    sum_rows(input + row * columns, smaller(row_chunk, rows - row), columns, columns, pivots, sums);
  }
  sum_rows(input + rows * columns, 1, columns, block.length % columns, pivots, sums);
}

// Two passes in float64, for the rare channel whose pivot lay far from its mean or whose squares are out of range.
template <class T>
void sum_exactly(const T* input, Size count, Size step, float& pivot, double& first, double& second) {
  double total = 0;
  for (Size i = 0; i < count; ++i) total += load_one(input + i * step);
  pivot = float(total / double(count));
  first = second = 0;
  for (Size i = 0; i < count; ++i) {
    const double centred = double(load_one(input + i * step)) - pivot;
    first += centred;
    second += centred * centred;
  }
}

template <class T>
void finish(const NormChannels& in, NormSums sums, const float* gamma, const float* beta, double eps,
            const NormCoefficients& out) {
  const double count = double(in.count), inverse_count = 1 / count;
  for (Size c = 0; c < in.channels; ++c) {
    // Subtracting the squared mean below must cancel no more than three bits.
    const bool accurate = sums.first[c] * sums.first[c] <= 0.875 * count * sums.second[c];
    const double square = sums.second[c] * inverse_count;
    if (accurate && square < __builtin_inf() && square + eps > least_mean_square) continue;
    const T* input = static_cast<const T*>(in.input) + c * in.channel_stride;
    sum_exactly(input, in.count, in.step, out.high[c], sums.first[c], sums.second[c]);
  }
  const double* __restrict first = sums.first;
  const double* __restrict second = sums.second;
  float* __restrict factors = out.factor;
  float* __restrict high = out.high;
  float* __restrict low = out.low;
  float* __restrict scale = out.scale;
  for (Size c = 0; c < in.channels; ++c) {
    const double offset = first[c] * inverse_count;
    const double variance = __builtin_fabs(second[c] * inverse_count - offset * offset);
    const double factor = range_factor(variance, eps), mean = (high[c] + offset) * factor;
    factors[c] = float(factor);
    high[c] = float(mean);
    low[c] = float(mean - high[c]);
    scale[c] = float(gamma[c] / (__builtin_sqrt(variance + eps + __DBL_MIN__) * factor));
  }
  for_each_vector(in.channels, [&](Size c, auto lanes) {
    // An eps of 0 must not turn a constant plane into 0 * infinity.
    store(out.scale + c, at_most(at_least(load(out.scale + c, lanes), -__FLT_MAX__), __FLT_MAX__), lanes);
    store(out.shift + c, load(beta + c, lanes), lanes);
  });
}

ARMNN_INLINE Float normalize(Float x, Float factor, Float high, Float low, Float scale, Float shift) {
  return fma(fma(x, factor, -high) - low, scale, shift);
}

template <class T>
void apply_planar(const NormBlock& block, const NormCoefficients& by, const Activation& activation, void* destination,
                  bool streams) {
  with_activation(activation, [=](auto activated) {
    // This block is in cache, so reading the next one from memory can overlap with the writing.
    const Size ahead = block.columns * block.plane_stride;
    for (Size plane = 0; plane < block.columns; ++plane) {
      const T* input = static_cast<const T*>(block.input) + plane * block.plane_stride;
      T* output = static_cast<T*>(destination) + plane * block.plane_stride;
      const Float factor = by.factor[plane], high = by.high[plane], low = by.low[plane];
      const Float scale = by.scale[plane], shift = by.shift[plane];
      // The factor is 1 unless the squares are out of range, and then a subtraction has the same bits.
      const Size done = streams || by.factor[plane] != 1 ? 0 : block.length / (4 * width) * (4 * width);
      for (Size i = 0; i < done; i += 4 * width) {
        const T* const from = opaque(input + i);
        T* const to = opaque(output + i);
        ARMNN_UNROLL
        for (int v = 0; v < 4 * width; v += width)
          store(to + v, activated(fma(load(from + v) - high - low, scale, shift)));
      }
      write_vectors(output + done, block.length - done, streams, [&](Size i, auto lanes) {
        if (streams) prefetch(input + i, ahead);
        return activated(normalize(load(input + done + i, lanes), factor, high, low, scale, shift));
      });
    }
  });
  if (streams) end_streaming();
}

// A few rows share one load of the coefficients.
template <class T, class Activated>
ARMNN_INLINE void apply_rows(const T* input, T* output, Size rows, Size stride, Size columns, NormCoefficients by,
                             Activated activated, bool streams) {
  for_each_group<2>(columns, [=]<int Vectors>(Size column, auto lanes) {
    Float factor[Vectors], high[Vectors], low[Vectors], scale[Vectors], shift[Vectors];
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Size i = column + v * width;
      factor[v] = load(by.factor + i, lanes), high[v] = load(by.high + i, lanes), low[v] = load(by.low + i, lanes);
      scale[v] = load(by.scale + i, lanes), shift[v] = load(by.shift + i, lanes);
    }
    for (Size row = 0; row < rows; ++row) {
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Size i = row * stride + column + v * width;
        const Float y = activated(normalize(load(input + i, lanes), factor[v], high[v], low[v], scale[v], shift[v]));
        if (streams) prefetch(input + i, prefetch_distance);
        sizeof(T) == sizeof(float) && streams ? stream((float*)output + i, y) : store(output + i, y, lanes);
      }
    }
  });
}

template <class T>
void apply_interleaved(const NormBlock& block, const NormCoefficients& by, const Activation& activation,
                       void* destination, bool streams) {
  const Size columns = block.columns;
  // Streaming pays only in whole cache lines.
  streams = streams && (std::uintptr_t(destination) | (columns | block.length) * sizeof(T)) % 64 == 0;
  with_activation(activation, [=](auto activated) {
    for (Size start = 0, rows; start < block.length; start += rows * columns) {
      const Size left = block.length - start;
      rows = left >= 4 * columns ? 4 : 1;
      apply_rows(static_cast<const T*>(block.input) + start, static_cast<T*>(destination) + start, rows, columns,
                 smaller(columns, left), by, activated, streams);
    }
  });
  if (streams) end_streaming();
}

template <class T>
constexpr InstanceNormKernels::Typed typed{
    pick_pivots<T>, finish<T>, {sum_planar<T>, apply_planar<T>}, {sum_interleaved<T>, apply_interleaved<T>}};

}  // namespace

template <>
const InstanceNormKernels& table() {
  static constexpr InstanceNormKernels kernels{{typed<float>, typed<Half>, typed<BFloat16>}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
