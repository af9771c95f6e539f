#include "operators/pack_panels.hpp"

namespace armnn_py {

PackPanels::PackPanels(const Target& target, Size batch, Size columns, Size depth)
    : kernels_(kernels_for<CopyKernels>(target)), batch_(batch), columns_(columns), depth_(depth) {
  variant = "pack";
  input_bytes = {product({batch, columns, depth, 4})};
  output_bytes = {product({batch, round_up(columns, panel_width), depth, 4})};
  threads_ = threads_for(target, double(output_bytes[0]) / 8);
}

Failure PackPanels::run(const Call& call) const {
  const Size panels = ceil_div(columns_, panel_width);
  parallel_for(threads_, batch_ * panels, [&](Size task, int) {
    const Size column = task % panels * panel_width, columns = std::min<Size>(panel_width, columns_ - column);
    float* panel = call.output(0) + task * depth_ * panel_width;
    if (columns < panel_width) std::fill_n(panel, depth_ * panel_width, 0.0f);
    kernels_.transpose(call.input(0) + (task / panels * columns_ + column) * depth_, depth_, panel, panel_width,
                       columns, depth_);
  });
  return nullptr;
}

}  // namespace armnn_py
