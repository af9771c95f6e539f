#include "kernels/quantized/gemm_int8.hpp"

#include "simd/bytes.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// A vector of B takes two registers once its bytes are widened.
constexpr int max_vectors = register_count / 8, max_rows = register_count == 32 ? 4 : 3;
constexpr Size group_bytes = panel_width * depth_group;

// `bytes` bytes in every lane, with zeros above them.
ARMNN_INLINE Int broadcast_group(const std::uint8_t* from, int bytes) {
  std::int32_t group = 0;
  __builtin_memcpy(&group, from, bytes);
  return group;
}

template <int Rows, int Vectors>
__attribute__((flatten, noinline)) void multiply_tile(const GemmInt8& gemm, Size first_row, Size column) {
  const Size panel_bytes = (gemm.depth + depth_group - 1) / depth_group * group_bytes;
  const std::int8_t* b = gemm.panels + column / panel_width * panel_bytes + column % panel_width * depth_group;
  const std::uint8_t* a[Rows];
  Int sums[Rows][Vectors];
  ARMNN_UNROLL
  for (int row = 0; row < Rows; ++row) {
    a[row] = gemm.a + gemm.row_offsets[first_row + row];
    ARMNN_UNROLL
    for (Int& sum : sums[row]) sum = 0;
  }

  const auto step = [&](Size k, int bytes) {
    Int columns[Vectors];
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      columns[v] = load_groups(b + v * width / panel_width * panel_bytes + v * width % panel_width * depth_group);
    }
    ARMNN_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const Int group = broadcast_group(a[row] + k, bytes);
      ARMNN_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[row][v] = add_byte_products(group, columns[v], sums[row][v]);
    }
  };
  Size k = 0;
  for (; k + depth_group <= gemm.depth; k += depth_group, b += group_bytes) step(k, depth_group);
  if (k < gemm.depth) step(k, int(gemm.depth - k) % depth_group);

  ARMNN_UNROLL
  for (int row = 0; row < Rows; ++row) {
    std::int32_t* output = gemm.output + (first_row + row) * gemm.output_stride + column;
    ARMNN_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Size lanes = gemm.columns - column - v * width;
      Vectors > 1 || lanes >= width ? store(output + v * width, sums[row][v]) : store(output, sums[row][v], int(lanes));
    }
  }
}

template <int Vectors>
void multiply_strip(const GemmInt8& gemm, Size column) {
  Size row = 0;
  for (; row + max_rows <= gemm.rows; row += max_rows) multiply_tile<max_rows, Vectors>(gemm, row, column);
  for (; row < gemm.rows; ++row) multiply_tile<1, Vectors>(gemm, row, column);
}

void multiply(const GemmInt8& gemm) {
  constexpr Size strip = max_vectors * width;
  Size column = 0;
  for (; column + strip <= gemm.columns; column += strip) multiply_strip<max_vectors>(gemm, column);
  for (; column < gemm.columns; column += width) multiply_strip<1>(gemm, column);
}

}  // namespace

template <>
const GemmInt8Kernels& byte_table<GemmInt8Kernels, byte_multiply>() {
  static constexpr GemmInt8Kernels kernels{multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
