// A batch of matrix products. Inputs: dense left matrices, right ones in panels, then any bias, residual and slopes.
#pragma once

#include "kernels/gemm.hpp"
#include "operators/core/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct MatMulSpec {
  using Operator = class MatMul;
  // The strides over `batch_shape` count matrices, and are 0 where a side is broadcast.
  Sizes batch_shape, left_strides, right_strides;
  Size rows, depth, columns;
  bool has_bias, has_residual, is_gated, has_slopes;
  Activation activation;
  ARMNN_FIELDS(MatMulSpec, batch_shape, left_strides, right_strides, rows, depth, columns, has_bias, has_residual,
               is_gated, has_slopes, activation);
};

class MatMul final : public Operator {
 public:
  MatMul(const Target& target, const MatMulSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const GemmKernels& kernels_;
  LoopNest<2> batch_;
  Size depth_;
  bool has_bias_, has_residual_, is_gated_, has_slopes_;
  Activation activation_;
  Blocking blocking_;
  int threads_;
};

}  // namespace armnn_py
