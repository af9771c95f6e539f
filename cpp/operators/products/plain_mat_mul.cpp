#include "operators/products/plain_mat_mul.hpp"

#include "kernels/plain_product.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/core/shared_out.hpp"

namespace armnn_py {

OperatorPointer make_operator(const Target& target, const PlainMatMulSpec& spec) {
  require(ElementType::int32 <= spec.type && spec.type <= ElementType::float64, "there is no kernel for the data type");
  const Size rows = spec.rows, depth = spec.depth, columns = spec.columns, bytes = bytes_of(spec.type);
  require(product({rows, columns}) > 0, "the product is empty");
  const auto& kernels = kernels_for<PlainProductKernels>(target);
  const auto multiply = spec.type == ElementType::float64 ? kernels.doubles
                        : bytes == 4                      ? kernels.words32
                                                          : kernels.words64;
  const LoopNest<2> batch(spec.batch_shape, {spec.left_strides, spec.right_strides});
  const Size output_bytes = product({batch.count(), rows, columns, bytes});
  const Blocking blocking{batch.count(), rows, columns, std::min<Size>(rows, 32), std::min<Size>(columns, 128)};
  const auto body = [=](const Call& call, Size first, Size end) {
    for (Size task = first; task < end; ++task) {
      const Blocking::Block block = blocking.at(task);
      const auto [left, right] = batch.offsets_at(block.outer);
      multiply({
          .left = call.inputs[0] + (left * rows + block.row) * depth * bytes,
          .right = call.inputs[1] + (right * depth * columns + block.column) * bytes,
          .output = call.outputs[0] + ((block.outer * rows + block.row) * columns + block.column) * bytes,
          .rows = block.rows,
          .depth = depth,
          .columns = block.columns,
          .stride = columns,
      });
    }
  };
  const Sizes input_bytes{product({batch.extent(0), rows, depth, bytes}),
                          product({batch.extent(1), depth, columns, bytes})};
  return shared_out(target, "plain", input_bytes, output_bytes, blocking.tasks(),
                    product({blocking.block_rows, blocking.block_columns, depth}), 0.25, body);
}

}  // namespace armnn_py
