// Copies elements of any size between two strided views: transposes, slices, broadcasts and plain copies.
#pragma once

#include "kernels/copy.hpp"
#include "operators/core/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct StridedCopySpec {
  using Operator = class StridedCopy;
  Size element_bytes;
  Sizes shape, input_strides, output_strides;  // fastest with the axes in the output's order
  ARMNN_FIELDS(StridedCopySpec, element_bytes, shape, input_strides, output_strides);
};

class StridedCopy final : public Operator {
 public:
  StridedCopy(const Target& target, const StridedCopySpec& spec);
  Failure run(const Call& call) const override;

 private:
  enum class Method { rows, short_rows, transpose, streamed_transpose, elements };

  template <class T>
  void copy_block(const std::byte* input, std::byte* output, Size rows, Size columns) const;

  const CopyKernels& kernels_;
  Size element_bytes_;
  LoopNest<2> outer_;
  // A task copies a block of rows and columns in each of some planes: many, if the blocks are small.
  LoopNest<2>::Loop planes_, rows_, columns_;
  Size task_planes_;
  Method method_;
  Blocking blocking_;
  int threads_;
};

}  // namespace armnn_py
