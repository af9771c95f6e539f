#include "kernels/plain_product.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

template <class T>
ARMNN_INLINE T multiply_add(T a, T b, T sum) {
  if constexpr (__is_same(T, double)) {
    return __builtin_fma(a, b, sum);
  } else {
    return a * b + sum;
  }
}

// The compiler makes vectors across the columns.
template <class T, int Rows, int Columns>
void multiply_tile(const PlainProduct& product, Size row, Size column) {
  const Size depth = product.depth, stride = product.stride;
  const T* left = static_cast<const T*>(product.left) + row * depth;
  const T* right = static_cast<const T*>(product.right) + column;
  T sums[Rows][Columns] = {};
  for (Size k = 0; k < depth; ++k) {
    ARMNN_UNROLL
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c)
        sums[r][c] = multiply_add(left[r * depth + k], right[k * stride + c], sums[r][c]);
    }
  }
  T* output = static_cast<T*>(product.output) + row * stride + column;
  for (int r = 0; r < Rows; ++r) __builtin_memcpy(output + r * stride, sums[r], sizeof sums[r]);
}

// From `column` on, in ever narrower tiles.
template <class T, int Columns>
void multiply_columns(const PlainProduct& product, Size column) {
  for (; column + Columns <= product.columns; column += Columns) {
    Size row = 0;
    for (; row + 4 <= product.rows; row += 4) multiply_tile<T, 4, Columns>(product, row, column);
    for (; row < product.rows; ++row) multiply_tile<T, 1, Columns>(product, row, column);
  }
  if constexpr (Columns > 1) multiply_columns<T, larger(Columns / 4, 1)>(product, column);
}

template <class T>
void multiply(const PlainProduct& product) {
  multiply_columns<T, larger(8 * width / sizeof(T), 8)>(product, 0);
}

}  // namespace

template <>
const PlainProductKernels& table() {
  static constexpr PlainProductKernels kernels{multiply<double>, multiply<std::uint32_t>, multiply<std::uint64_t>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
