#include "operators/products/pack_panels.hpp"

#include <cstring>

namespace armnn_py {

void pack_panel(const CopyKernels& kernels, const StridedMatrix& matrix, Size first_column, float* panel) {
  const Size columns = std::min<Size>(panel_width, matrix.columns - first_column);
  const float* from = matrix.data + first_column * matrix.column_stride;
  if (columns < panel_width) std::fill_n(panel, matrix.depth * panel_width, 0.0f);
  if (matrix.column_stride == 0) {
    for (Size k = 0; k < matrix.depth; ++k)
      std::fill_n(panel + k * panel_width, columns, from[k * matrix.depth_stride]);
    return;
  }
  if (matrix.column_stride != 1) {
    return kernels.transpose(from, matrix.column_stride, panel, panel_width, columns, matrix.depth);
  }
  for (Size k = 0; k < matrix.depth; ++k, from += matrix.depth_stride, panel += panel_width) {
    // A constant size lets the compiler copy inline.
    columns == panel_width ? std::memcpy(panel, from, 4 * panel_width) : std::memcpy(panel, from, 4 * columns);
  }
}

PackPanels::PackPanels(const Target& target, const PackPanelsSpec& spec)
    : kernels_(kernels_for<CopyKernels>(target)),
      batch_(spec.batch),
      columns_(spec.columns),
      depth_(spec.depth),
      by_columns_(spec.by_columns),
      has_halves_(spec.has_halves) {
  kept_inputs = all_inputs;
  variant = "pack";
  const Size bytes = has_halves_ ? 2 : 4;
  input_bytes = {product({spec.batch, spec.columns, spec.depth, bytes})};
  output_bytes = {product({spec.batch, round_up(spec.columns, panel_width), spec.depth, bytes})};
  threads_ = threads_for(target, double(output_bytes[0]) / 8);
}

void PackPanels::pack_halves(const std::uint16_t* matrix, Size first_column, std::uint16_t* panel) const {
  const Size columns = std::min<Size>(panel_width, columns_ - first_column);
  if (columns < panel_width) std::fill_n(panel, depth_ * panel_width, 0);
  if (by_columns_) {
    return kernels_.transpose_pairs(matrix + first_column * depth_, depth_, panel, panel_width, columns, depth_);
  }
  for (Size k = 0; k < depth_; ++k) std::copy_n(matrix + k * columns_ + first_column, columns, panel + k * panel_width);
}

Failure PackPanels::run(const Call& call) const {
  const Size panels = ceil_div(columns_, panel_width);
  parallel_for(threads_, batch_ * panels, [&](Size task, int) {
    const Size from = task / panels * columns_ * depth_, to = task * depth_ * panel_width;
    const Size column = task % panels * panel_width;
    if (has_halves_)
      return pack_halves(call.input<std::uint16_t>(0) + from, column, call.output<std::uint16_t>(0) + to);
    const StridedMatrix matrix{call.input(0) + from, depth_, by_columns_ ? 1 : columns_, columns_,
                               by_columns_ ? depth_ : 1};
    pack_panel(kernels_, matrix, column, call.output(0) + to);
  });
  return nullptr;
}

}  // namespace armnn_py
