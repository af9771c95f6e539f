#include "operators/strided_copy.hpp"

#include <bit>
#include <cstring>

namespace armnn_py {

StridedCopy::StridedCopy(const Target& target, Size element_bytes, const std::vector<Size>& shape,
                         const std::vector<Size>& input_strides, const std::vector<Size>& output_strides)
    : kernels_(kernels_for<CopyKernels>(target)),
      element_bytes_(element_bytes),
      outer_(shape, {input_strides, output_strides}),
      threads_(threads_for(target, double(outer_.count()) / 3)) {
  require(std::has_single_bit(std::uint64_t(element_bytes)) && element_bytes <= 8, "elements have 1, 2, 4 or 8 bytes");
  input_bytes = {product({outer_.extent(0), element_bytes})};
  output_bytes = {product({outer_.extent(1), element_bytes})};

  columns_ = outer_.take_innermost();
  auto& loops = outer_.loops;
  const auto dense_in_input = std::ranges::find_if(loops, [](const auto& loop) { return loop.strides[0] == 1; });
  if (columns_.strides[0] == 1 && columns_.strides[1] == 1) {
    method_ = Method::rows;
  } else {
    const bool crosses = columns_.strides[1] == 1 && dense_in_input != loops.end();
    if (crosses) std::rotate(dense_in_input, dense_in_input + 1, loops.end());
    method_ = crosses && element_bytes == 4 ? Method::transpose : Method::elements;
  }
  rows_ = outer_.take_innermost();
  variant = method_ == Method::rows ? "copy" : method_ == Method::transpose ? "transpose" : "strided";
  const Size widest = method_ == Method::rows ? 16384 : rows_.count < 16 ? 1024 : 64;
  blocking_ = Blocking::of(outer_.count(), rows_.count, columns_.count, 16384, widest);
}

template <class T>
void StridedCopy::copy_elements(const std::byte* input, std::byte* output, Size rows, Size columns) const {
  const auto [input_step, output_step] = columns_.strides;
  for (Size row = 0; row < rows; ++row) {
    const T* from = reinterpret_cast<const T*>(input) + row * rows_.strides[0];
    T* to = reinterpret_cast<T*>(output) + row * rows_.strides[1];
    for (Size column = 0; column < columns; ++column) to[column * output_step] = from[column * input_step];
  }
}

Failure StridedCopy::run(const Call& call) const {
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    const auto offsets = outer_.offsets_at(block.outer);
    const auto start_bytes = [&](int i) {
      return (offsets[i] + block.row * rows_.strides[i] + block.column * columns_.strides[i]) * element_bytes_;
    };
    const std::byte* input = call.inputs[0] + start_bytes(0);
    std::byte* output = call.outputs[0] + start_bytes(1);
    if (method_ == Method::transpose) {
      kernels_.transpose(reinterpret_cast<const float*>(input), columns_.strides[0], reinterpret_cast<float*>(output),
                         rows_.strides[1], block.columns, block.rows);
    } else if (method_ == Method::rows) {
      for (Size row = 0; row < block.rows; ++row) {
        std::memmove(output + row * rows_.strides[1] * element_bytes_, input + row * rows_.strides[0] * element_bytes_,
                     block.columns * element_bytes_);
      }
    } else if (element_bytes_ == 1) {
      copy_elements<std::uint8_t>(input, output, block.rows, block.columns);
    } else if (element_bytes_ == 2) {
      copy_elements<std::uint16_t>(input, output, block.rows, block.columns);
    } else if (element_bytes_ == 4) {
      copy_elements<std::uint32_t>(input, output, block.rows, block.columns);
    } else {
      copy_elements<std::uint64_t>(input, output, block.rows, block.columns);
    }
  });
  return nullptr;
}

}  // namespace armnn_py
