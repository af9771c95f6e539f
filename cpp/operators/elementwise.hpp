// Operators that compute each element on its own. An output may be an input of the same shape and type.
#pragma once

#include "kernels/binary.hpp"
#include "operators/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class Activate final : public Operator {
 public:
  Activate(const Target& target, Size count, Activation activation);
  Failure run(const Call& call) const override;

 private:
  const ActivationKernels& kernels_;
  Size count_;
  Activation activation_;
  int threads_;
};

// The output has `shape`. An operand's stride is 0 along the axes where it is broadcast.
class Binary final : public Operator {
 public:
  Binary(const Target& target, BinaryOperation operation, const std::vector<Size>& shape,
         const std::vector<Size>& left_strides, const std::vector<Size>& right_strides, Activation activation);
  Failure run(const Call& call) const override;

 private:
  const BinaryKernels& kernels_;
  BinaryOperation operation_;
  Activation activation_;
  LoopNest<2> outer_;
  LoopNest<2>::Loop rows_, columns_;
  Blocking blocking_;
  int threads_;
};

}  // namespace armnn_py
