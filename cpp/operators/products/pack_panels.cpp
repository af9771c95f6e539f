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
      by_columns_(spec.by_columns) {
  variant = "pack";
  input_bytes = {product({spec.batch, spec.columns, spec.depth, 4})};
  output_bytes = {product({spec.batch, round_up(spec.columns, panel_width), spec.depth, 4})};
  threads_ = threads_for(target, double(output_bytes[0]) / 8);
}

Failure PackPanels::run(const Call& call) const {
  const Size panels = ceil_div(columns_, panel_width);
  parallel_for(threads_, batch_ * panels, [&](Size task, int) {
    const StridedMatrix matrix{call.input(0) + task / panels * columns_ * depth_, depth_, by_columns_ ? 1 : columns_,
                               columns_, by_columns_ ? depth_ : 1};
    pack_panel(kernels_, matrix, task % panels * panel_width, call.output(0) + task * depth_ * panel_width);
  });
  return nullptr;
}

}  // namespace armnn_py
