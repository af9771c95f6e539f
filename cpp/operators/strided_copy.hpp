// Copies elements of any size between two strided views: transposes, slices, broadcasts and plain copies.
#pragma once

#include "kernels/copy.hpp"
#include "operators/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class StridedCopy final : public Operator {
 public:
  // Fastest with the axes in the output's order.
  StridedCopy(const Target& target, Size element_bytes, const std::vector<Size>& shape,
              const std::vector<Size>& input_strides, const std::vector<Size>& output_strides);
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
