#include "operators/movement/strided_copy.hpp"

#include <bit>
#include <cstring>
#include <tuple>

namespace armnn_py {
namespace {

constexpr Size task_elements = 16384;
// On a Xeon with 48 MB of shared cache, a streamed transpose was level at 6 MB and twice as fast at 25 MB.
constexpr Size large_transpose_bytes = 8 << 20;

}  // namespace

StridedCopy::StridedCopy(const Target& target, const StridedCopySpec& spec)
    : kernels_(kernels_for<CopyKernels>(target)),
      element_bytes_(spec.element_bytes),
      outer_(spec.shape, {spec.input_strides, spec.output_strides}),
      threads_(threads_for(target, double(outer_.count()) / 3)) {
  require(std::has_single_bit(std::uint64_t(spec.element_bytes)) && spec.element_bytes <= 8,
          "elements have 1, 2, 4 or 8 bytes");
  input_bytes = {product({outer_.extent(0), spec.element_bytes})};
  output_bytes = {product({outer_.extent(1), spec.element_bytes})};

  columns_ = outer_.take_innermost();
  auto& loops = outer_.loops;
  is_identity = loops.empty() && (columns_.count == 1 || columns_.strides == LoopNest<2>::Offsets{1, 1});
  const auto dense_in_input = std::ranges::find_if(loops, [](const auto& loop) { return loop.strides[0] == 1; });
  if (columns_.strides[0] == 1 && columns_.strides[1] == 1) {
    method_ = spec.element_bytes == 4 && columns_.count <= 64 ? Method::short_rows : Method::rows;
  } else {
    const bool crosses = columns_.strides[1] == 1 && dense_in_input != loops.end();
    if (crosses) std::rotate(dense_in_input, dense_in_input + 1, loops.end());
    method_ = crosses && spec.element_bytes <= 4 ? Method::transpose : Method::elements;
  }
  rows_ = outer_.take_innermost();
  planes_ = outer_.take_innermost();
  variant = method_ == Method::transpose ? "transpose" : method_ == Method::elements ? "strided" : "copy";
  const bool is_large = output_bytes[0] >= large_transpose_bytes;
  if (method_ == Method::transpose && spec.element_bytes == 4 && is_large) method_ = Method::streamed_transpose;
  Size widest = method_ == Method::rows ? task_elements : rows_.count < 16 ? 1024 : 64;
  // From memory, a prefetcher follows no more than 32 rows at once, unless they are short and so form one stream.
  if (method_ == Method::streamed_transpose) widest = round_up(ceil_div(task_elements, rows_.count), 32);
  task_planes_ = std::max<Size>(task_elements / (rows_.count * columns_.count), 1);
  blocking_ = Blocking::of(outer_.count() * ceil_div(planes_.count, task_planes_), rows_.count, columns_.count,
                           task_elements, widest);
  // Blocks start on a cache line, if the tensor does.
  blocking_.block_rows = round_up(blocking_.block_rows, method_ == Method::streamed_transpose ? 16 : 1);
}

template <class T>
void StridedCopy::copy_block(const std::byte* input, std::byte* output, Size rows, Size columns) const {
  const T* from = reinterpret_cast<const T*>(input);
  T* to = reinterpret_cast<T*>(output);
  const auto [input_step, output_step] = columns_.strides;
  const auto [input_stride, output_stride] = rows_.strides;
  if constexpr (sizeof(T) <= 4) {
    if (method_ == Method::transpose) {
      const auto choices = std::tie(kernels_.transpose, kernels_.transpose_pairs, kernels_.transpose_bytes);
      return std::get<const CopyKernels::Transpose<T>&>(choices)(from, input_step, to, output_stride, columns, rows);
    }
  }
  if constexpr (sizeof(T) == 4) {
    if (method_ == Method::streamed_transpose)
      return kernels_.transpose_streaming(from, input_step, to, output_stride, columns, rows);
    if (method_ == Method::short_rows) return kernels_.copy_rows(from, input_stride, to, output_stride, rows, columns);
  }
  for (Size row = 0; row < rows; ++row, from += input_stride, to += output_stride) {
    if (method_ == Method::rows) {
      std::memmove(to, from, columns * sizeof(T));
    } else if (input_step == 0 && output_step == 1) {
      std::fill_n(to, columns, *from);
    } else {
      for (Size column = 0; column < columns; ++column) to[column * output_step] = from[column * input_step];
    }
  }
}

Failure StridedCopy::run(const Call& call) const {
  const auto copy = element_bytes_ == 1   ? &StridedCopy::copy_block<std::uint8_t>
                    : element_bytes_ == 2 ? &StridedCopy::copy_block<std::uint16_t>
                    : element_bytes_ == 4 ? &StridedCopy::copy_block<float>
                                          : &StridedCopy::copy_block<std::uint64_t>;
  const Size groups = ceil_div(planes_.count, task_planes_);
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    const auto offsets = outer_.offsets_at(block.outer / groups);
    const Size first = block.outer % groups * task_planes_;
    for (Size plane = first; plane < std::min(first + task_planes_, planes_.count); ++plane) {
      const auto start_bytes = [&](int i) {
        const Size in_plane = block.row * rows_.strides[i] + block.column * columns_.strides[i];
        return (offsets[i] + plane * planes_.strides[i] + in_plane) * element_bytes_;
      };
      (this->*copy)(call.inputs[0] + start_bytes(0), call.outputs[0] + start_bytes(1), block.rows, block.columns);
    }
  });
  return nullptr;
}

}  // namespace armnn_py
