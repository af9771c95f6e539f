#include "operators/products/mat_mul.hpp"

namespace armnn_py {

MatMul::MatMul(const Target& target, const MatMulSpec& spec)
    : kernels_(kernels_for<GemmKernels>(target)),
      batch_(spec.batch_shape, {spec.left_strides, spec.right_strides}),
      depth_(spec.depth),
      has_bias_(spec.has_bias),
      has_residual_(spec.has_residual),
      is_gated_(spec.is_gated),
      has_slopes_(spec.has_slopes),
      activation_(spec.activation) {
  const Size depth = spec.depth, columns = spec.columns;
  Size rows = spec.rows;
  require(product({rows, columns}) > 0, "the product is empty");
  input_bytes = {product({batch_.extent(0), rows, depth, 4}),
                 product({batch_.extent(1), round_up(columns, panel_width), depth, 4})};
  output_bytes = {product({batch_.count(), rows, columns, 4})};
  if (spec.has_bias) input_bytes.push_back(columns * 4);
  if (spec.has_residual) input_bytes.push_back(output_bytes[0]);
  if (spec.has_slopes) input_bytes.push_back(columns * 4);

  // Left matrices that share their right one make a single taller product.
  if (!batch_.loops.empty() && batch_.loops.back().strides == LoopNest<2>::Offsets{1, 0}) {
    const Size stacked = batch_.take_innermost().count;
    rows *= stacked;
    for (auto& loop : batch_.loops) loop.strides[0] /= stacked;
  }
  variant = rows == 1 ? "one_row" : "gemm";
  // Below six rows the time goes into reading B.
  const double cycles = double(batch_.count()) * double(std::max<Size>(rows, 6)) * double(depth * columns) / 24;
  threads_ = threads_for_product(target, cycles, double(batch_.count() * rows) * double(depth + columns));

  // Threads take ranges of columns where they can, so that each reads its own part of B.
  blocking_ = {batch_.count(), rows, columns, rows, columns};
  if (threads_ > 1 && batch_.count() < 4 * threads_) {
    blocking_.block_columns = std::min(columns, rows > 2 ? Size(64) : Size(128));
    const bool is_even = blocking_.tasks() % threads_ == 0 && columns % blocking_.block_columns == 0;
    const Size shares = is_even ? 1 : ceil_div(4 * threads_, blocking_.tasks());
    blocking_.block_rows = std::clamp<Size>(round_up(ceil_div(rows, shares), 12), 48, 240);
  }
}

Failure MatMul::run(const Call& call) const {
  const Size rows = blocking_.rows, columns = blocking_.columns;
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
    const Blocking::Block block = blocking_.at(task);
    const auto [left, right] = batch_.offsets_at(block.outer);
    const Size corner = (block.outer * rows + block.row) * columns + block.column;
    kernels_.multiply({
        .a = call.input(0) + (left * rows + block.row) * depth_,
        .rows = block.rows,
        .row_stride = depth_,
        .run_length = depth_,
        .panels = call.input(1) + (right * round_up(columns, panel_width) + block.column) * depth_,
        .columns = block.columns,
        .output = call.output(0) + corner,
        .output_stride = columns,
        .bias = has_bias_ ? call.input(2) + block.column : nullptr,
        .residual = has_residual_ ? call.input(2 + has_bias_) + corner : nullptr,
        .is_gated = is_gated_,
        .slopes = has_slopes_ ? call.input(2 + has_bias_ + has_residual_) + block.column : nullptr,
        .activation = activation_,
    });
  });
  return nullptr;
}

}  // namespace armnn_py
