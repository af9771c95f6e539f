#include "kernels/copy.hpp"

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

void transpose_matrix(const float* input, Size input_stride, float* output, Size output_stride, Size rows,
                      Size columns) {
  for_each_vector(columns, [&](Size column, auto tile_columns) {
    for_each_vector(rows, [&](Size row, auto tile_rows) {
      Float tile[width];
      ARMNN_UNROLL
      for (int i = 0; i < width; ++i) {
        tile[i] = i < tile_rows ? load(input + (row + i) * input_stride + column, tile_columns) : 0.0f;
      }
      transpose(tile);
      ARMNN_UNROLL
      for (int i = 0; i < width; ++i) {
        if (i < tile_columns) store(output + (column + i) * output_stride + row, tile[i], tile_rows);
      }
    });
  });
}

void gather_blocks(const float* input, const std::int32_t* offsets, Size count, Size block, float* output) {
  if (block == 1) {
    for_each_vector(count,
                    [&](Size i, auto lanes) { store(output + i, gather(input, load(offsets + i, lanes)), lanes); });
    return;
  }
  for (Size index = 0; index < count; ++index, output += block) {
    const float* from = input + offsets[index];
    for_each_vector(block, [&](Size i, auto lanes) { store(output + i, load(from + i, lanes), lanes); });
  }
}

template <class From, class To>
void convert(const void* source, void* destination, Size count) {
  const From* input = static_cast<const From*>(source);
  To* output = static_cast<To*>(destination);
  for_each_vector(count, [&](Size i, auto lanes) { store(output + i, load(input + i, lanes), lanes); });
}

}  // namespace

template <>
const CopyKernels& table() {
  static constexpr CopyKernels kernels{
      transpose_matrix,
      gather_blocks,
      {{convert<float, float>, convert<float, Half>, convert<float, BFloat16>},
       {convert<Half, float>, convert<Half, Half>, convert<Half, BFloat16>},
       {convert<BFloat16, float>, convert<BFloat16, Half>, convert<BFloat16, BFloat16>}}};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
