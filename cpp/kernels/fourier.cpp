#include "kernels/fourier.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// The arithmetic is written once, for V a vector or a single float, which round alike.
ARMNN_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

template <class V>
struct Complex {
  V real, imaginary;

  ARMNN_INLINE Complex operator+(Complex b) const { return {real + b.real, imaginary + b.imaginary}; }
  ARMNN_INLINE Complex operator-(Complex b) const { return {real - b.real, imaginary - b.imaginary}; }
  ARMNN_INLINE Complex operator*(float b) const { return {real * b, imaginary * b}; }
  ARMNN_INLINE Complex operator*(Phasor b) const {
    return {fma(real, V(b.real), imaginary * -b.imaginary), fma(real, V(b.imaginary), imaginary * b.real)};
  }
  ARMNN_INLINE Complex plus(Complex b, float factor) const {
    return {fma(b.real, V(factor), real), fma(b.imaginary, V(factor), imaginary)};
  }
  // Plus or minus i times b.
  ARMNN_INLINE Complex plus_i(Complex b) const { return {real - b.imaginary, imaginary + b.real}; }
  ARMNN_INLINE Complex minus_i(Complex b) const { return {real + b.imaginary, imaginary - b.real}; }
  ARMNN_INLINE Complex conjugate() const { return {real, -imaginary}; }
};

struct OneLane {};

ARMNN_INLINE Complex<Float> get(Planes from, Size i, AllLanes) {
  return {load(from.real + i), load(from.imaginary + i)};
}
ARMNN_INLINE Complex<float> get(Planes from, Size i, OneLane) { return {from.real[i], from.imaginary[i]}; }
ARMNN_INLINE void put(Planes to, Size i, Complex<Float> z) {
  store(to.real + i, z.real);
  store(to.imaginary + i, z.imaginary);
}
ARMNN_INLINE void put(Planes to, Size i, Complex<float> z) { to.real[i] = z.real, to.imaginary[i] = z.imaginary; }

// Calls body(row, lanes, kind of access) for each row.
template <class Body>
__attribute__((flatten)) ARMNN_INLINE void for_each_row(Size count, int lanes, Body body) {
  if (lanes == 1) {
    for (Size row = 0; row < count; ++row) body(row, 1, OneLane{});
  } else {
    for (Size row = 0; row < count; ++row) body(row, width, AllLanes{});
  }
}

// Where a signal's float i lies.
template <int parts>
ARMNN_INLINE float* row_of(Planes planes, Size i, int lanes) {
  return (i % parts ? planes.imaginary : planes.real) + i / parts * lanes;
}

template <int parts>
void read(const float* const* signals, int lanes, Size count, const float* window, int shift, Planes to) {
  if (lanes == 1) {
    for (Size i = 0; i < count; ++i) *row_of<parts>(to, i, 1) = signals[0][i] * (window ? window[i >> shift] : 1);
    return;
  }
  for_each_vector(count, [&](Size first, auto floats) {
    Float tile[width];
    ARMNN_UNROLL
    for (int lane = 0; lane < width; ++lane) tile[lane] = load(signals[lane] + first, floats);
    transpose(tile);
    ARMNN_UNROLL
    for (int i = 0; i < width; ++i) {
      if (i >= floats) break;
      store(row_of<parts>(to, i, width) + first / parts * width,
            window ? tile[i] * window[(first + i) >> shift] : tile[i]);
    }
  });
}

template <int parts>
void write(Planes from, int lanes, Size count, float divisor, float* const* signals) {
  if (lanes == 1) {
    for (Size i = 0; i < count; ++i) {
      const float value = *row_of<parts>(from, i, 1);
      signals[0][i] = divisor == 1 ? value : value / divisor;
    }
    return;
  }
  for_each_vector(count, [&](Size first, auto floats) {
    Float tile[width];
    ARMNN_UNROLL
    for (int i = 0; i < width; ++i) {
      tile[i] = i < floats ? load(row_of<parts>(from, i, width) + first / parts * width) : 0.0f;
    }
    transpose(tile);
    ARMNN_UNROLL
    for (int lane = 0; lane < width; ++lane) {
      store(signals[lane] + first, divisor == 1 ? tile[lane] : tile[lane] / divisor, floats);
    }
  });
}

void read(const float* const* signals, int lanes, Size count, int parts, const float* window, int floats_per_weight,
          Planes to) {
  (parts == 1 ? read<1> : read<2>)(signals, lanes, count, window, floats_per_weight - 1, to);
}

void write(Planes from, int lanes, Size count, int parts, float divisor, float* const* signals) {
  (parts == 1 ? write<1> : write<2>)(from, lanes, count, divisor, signals);
}

// The transform of a few numbers, in place. roots[k] is exp(-2 pi i k / radix).
template <class Z, int radix>
ARMNN_INLINE void butterfly(Z (&z)[radix], [[maybe_unused]] const Phasor (&roots)[radix]) {
  if constexpr (radix == 2) {
    const Z sum = z[0] + z[1];
    z[1] = z[0] - z[1], z[0] = sum;
  } else if constexpr (radix == 4) {
    const Z a = z[0] + z[2], b = z[0] - z[2], c = z[1] + z[3], d = z[1] - z[3];
    z[0] = a + c, z[1] = b.minus_i(d), z[2] = a - c, z[3] = b.plus_i(d);
  } else {
    // Samples k and radix - k share a cosine and a sine, and so do the bins.
    constexpr int pairs = radix / 2;
    const Z first = z[0];
    Z sums[pairs + 1], differences[pairs + 1];
    ARMNN_UNROLL
    for (int k = 1; k <= pairs; ++k) {
      sums[k] = z[k] + z[radix - k], differences[k] = z[k] - z[radix - k];
      z[0] = z[0] + sums[k];
    }
    ARMNN_UNROLL
    for (int bin = 1; bin <= pairs; ++bin) {
      Z even = first.plus(sums[1], roots[bin].real), odd = differences[1] * roots[bin].imaginary;
      ARMNN_UNROLL
      for (int k = 2; k <= pairs; ++k) {
        const Phasor root = roots[bin * k % radix];
        even = even.plus(sums[k], root.real), odd = odd.plus(differences[k], root.imaginary);
      }
      z[bin] = even.plus_i(odd), z[radix - bin] = even.minus_i(odd);
    }
  }
}

template <int radix>
__attribute__((flatten)) void pass(Planes from, Planes to, Size count, Size run, const Phasor* roots, Size stride) {
  Phasor own[radix], twiddles[radix];
  for (int k = 0; k < radix; ++k) own[k] = roots[k * count * stride];
  for (Size group = 0; group < count; ++group) {
    ARMNN_UNROLL
    for (int k = 1; k < radix; ++k) twiddles[k] = roots[k * group * stride];
    const auto step = [&](Size i, auto kind) {
      decltype(get(from, 0, kind)) z[radix];
      ARMNN_UNROLL
      for (int k = 0; k < radix; ++k) z[k] = get(from, (k * count + group) * run + i, kind);
      butterfly(z, own);
      if (group > 0) {
        ARMNN_UNROLL
        for (int k = 1; k < radix; ++k) z[k] = z[k] * twiddles[k];
      }
      ARMNN_UNROLL
      for (int k = 0; k < radix; ++k) put(to, (group * radix + k) * run + i, z[k]);
    };
    Size i = 0;
    for (; i + width <= run; i += width) step(i, AllLanes{});
    for (; i < run; ++i) step(i, OneLane{});
  }
}

void untangle(Planes from, Planes to, int lanes, Size half, const Phasor* roots) {
  for_each_row(half / 2 + 1, lanes, [&](Size k, int floats, auto kind) {
    const auto a = get(from, k * floats, kind) * 0.5f;
    const auto b = get(from, (k ? half - k : 0) * floats, kind).conjugate() * 0.5f;
    const auto even = a + b, odd = (a - b) * roots[k];
    put(to, (half - k) * floats, even.plus_i(odd).conjugate());
    put(to, k * floats, even.minus_i(odd));
  });
}

void multiply(Planes rows, int lanes, Size count, const Phasor* factors) {
  for_each_row(count, lanes,
               [&](Size k, int floats, auto kind) { put(rows, k * floats, get(rows, k * floats, kind) * factors[k]); });
}

}  // namespace

template <>
const FourierKernels& table() {
  static constexpr FourierKernels kernels{width,    read,    write, {pass<4>, pass<2>, pass<3>, pass<5>, pass<7>},
                                          untangle, multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
