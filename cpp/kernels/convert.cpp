#include "kernels/convert.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

ARMNN_INLINE Float as_float(Float a) { return a; }
ARMNN_INLINE Float as_float(Int a) { return to_float(a); }

template <class T>
void to_floats(const void* source, float* output, Size count) {
  const T* input = static_cast<const T*>(source);
  for_each_vector(count, [&](Size i, auto lanes) { store(output + i, as_float(load(input + i, lanes)), lanes); });
}

template <class T>
void round_to_floats(const float* input, void* destination, Size count) {
  T* output = static_cast<T*>(destination);
  for_each_vector(count, [&](Size i, auto lanes) { store(output + i, load(input + i, lanes), lanes); });
}

template <class T, int Lowest, int Highest>
void round_to_integers(const float* input, void* destination, Size count) {
  T* output = static_cast<T*>(destination);
  for_each_vector(count, [&](Size i, auto lanes) {
    store(output + i, min(max(round_to_int(load(input + i, lanes)), Int(Lowest)), Int(Highest)), lanes);
  });
}

// The types that a lane cannot hold.
template <class T>
void wide_to_floats(const void* source, float* output, Size count) {
  for (Size i = 0; i < count; ++i) output[i] = float(static_cast<const T*>(source)[i]);
}

template <class T, T Lowest, T Highest>
void round_to_wide(const float* input, void* destination, Size count) {
  for (Size i = 0; i < count; ++i) {
    const float value = input[i] == input[i] ? __builtin_rintf(input[i]) : 0;
    static_cast<T*>(destination)[i] = value >= float(Highest) ? Highest : value <= float(Lowest) ? Lowest : T(value);
  }
}

void floats_to_doubles(const float* input, void* destination, Size count) {
  for (Size i = 0; i < count; ++i) static_cast<double*>(destination)[i] = input[i];
}

void bools_to_floats(const void* source, float* output, Size count) {
  for (Size i = 0; i < count; ++i) output[i] = static_cast<const std::uint8_t*>(source)[i] != 0;
}

void floats_to_bools(const float* input, void* destination, Size count) {
  for (Size i = 0; i < count; ++i) static_cast<std::uint8_t*>(destination)[i] = input[i] != 0;
}

void scale(const float* input, const float* scales, Size step, float* output, Size count) {
  const Float first = *scales;
  for_each_vector(count, [&](Size i, auto lanes) {
    store(output + i, load(input + i, lanes) * (step ? load(scales + i, lanes) : first), lanes);
  });
}

void flush_denormals(const float* input, float* output, Size count) {
  for_each_vector(count, [&](Size i, auto lanes) {
    const Float value = load(input + i, lanes);
    store(output + i, select(abs(value) < 0x1p-126f, with_sign_of(value, 0.0f), value), lanes);
  });
}

// Starts from +0, so that zero padding stays all zero bits.
ARMNN_INLINE Float weigh(const float* row, Float a, Float b, Float c) {
  return fma(Float(row[2]), c, fma(Float(row[1]), b, fma(Float(row[0]), a, Float(0.0f))));
}

void winograd(const float* g, int alpha, const float* input, float* output, Size plane_stride, Size count) {
  // A row of the result at a time keeps the streams few enough to prefetch.
  for (int u = 0; u < alpha; ++u, output += alpha * plane_stride) {
    for_each_vector(count, [&](Size i, auto lanes) {
      const auto tap = [&](int index) { return load(input + index * plane_stride + i, lanes); };
      const auto column = [&](int index) { return weigh(g + 3 * u, tap(index), tap(3 + index), tap(6 + index)); };
      const Float left = column(0), middle = column(1), right = column(2);
      for (int v = 0; v < alpha; ++v)
        store(output + v * plane_stride + i, weigh(g + 3 * v, left, middle, right), lanes);
    });
  }
}

}  // namespace

template <>
const ConvertKernels& table() {
  using std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
      std::uint64_t;
  static constexpr ConvertKernels kernels{{{4, to_floats<float>, round_to_floats<float>},
                                           {2, to_floats<Half>, round_to_floats<Half>},
                                           {2, to_floats<BFloat16>, round_to_floats<BFloat16>},
                                           {1, to_floats<int8_t>, round_to_integers<int8_t, INT8_MIN, INT8_MAX>},
                                           {1, to_floats<uint8_t>, round_to_integers<uint8_t, 0, UINT8_MAX>},
                                           {2, to_floats<int16_t>, round_to_integers<int16_t, INT16_MIN, INT16_MAX>},
                                           {2, to_floats<uint16_t>, round_to_integers<uint16_t, 0, UINT16_MAX>},
                                           // oneDNN stops at the largest float below 2^31.
                                           {4, to_floats<int32_t>, round_to_integers<int32_t, INT32_MIN, 2147483520>},
                                           {4, wide_to_floats<uint32_t>, round_to_wide<uint32_t, 0, UINT32_MAX>},
                                           {8, wide_to_floats<int64_t>, round_to_wide<int64_t, INT64_MIN, INT64_MAX>},
                                           {8, wide_to_floats<uint64_t>, round_to_wide<uint64_t, 0, UINT64_MAX>},
                                           {8, wide_to_floats<double>, floats_to_doubles},
                                           {1, bools_to_floats, floats_to_bools}},
                                          scale,
                                          flush_denormals,
                                          winograd};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
