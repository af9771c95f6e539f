// A batch of matrix products. Inputs: dense left matrices, right ones in panels, then any bias, residual and slopes.
#pragma once

#include "kernels/gemm.hpp"
#include "operators/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class MatMul final : public Operator {
 public:
  // The strides over `batch_shape` count matrices, and are 0 where a side is broadcast.
  MatMul(const Target& target, const std::vector<Size>& batch_shape, const std::vector<Size>& left_strides,
         const std::vector<Size>& right_strides, Size rows, Size depth, Size columns, bool has_bias, bool has_residual,
         Activation activation, bool has_slopes);
  Failure run(const Call& call) const override;

 private:
  const GemmKernels& kernels_;
  LoopNest<2> batch_;
  Size depth_;
  bool has_bias_, has_residual_, has_slopes_;
  Activation activation_;
  Blocking blocking_;
  int threads_;
};

}  // namespace armnn_py
