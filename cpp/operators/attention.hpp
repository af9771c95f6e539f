// softmax(scale * query * key + mask) * value, for a batch of matrices that lie in their tensors in any order.
// A few rows of scores at a time go from the first product to the second, and never leave the cache.
#pragma once

#include "kernels/along_axis.hpp"
#include "operators/loop_nest.hpp"
#include "operators/pack_panels.hpp"

namespace armnn_py {

class Attention final : public Operator {
 public:
  enum Tensor { query, key, value, mask, output, tensor_count };
  // For each Tensor, the strides over the batch and then over its matrix. Those of an absent mask are 0.
  using Strides = std::array<std::vector<Size>, tensor_count>;

  Attention(const Target& target, const std::vector<Size>& batch_shape, const Strides& strides, Size queries,
            Size depth, Size keys, Size features, float scale, bool has_mask);
  Failure run(const Call& call) const override;

 private:
  const GemmKernels& gemm_;
  const CopyKernels& copy_;
  const AlongAxisKernels& along_axis_;
  LoopNest<tensor_count> batch_;
  std::array<Size, tensor_count> row_strides_, column_strides_;
  Size depth_, keys_, features_;
  float scale_;
  bool has_mask_;
  int threads_;
  Blocking blocking_;
  Scratch<float> key_panels_, value_panels_, scores_;
};

}  // namespace armnn_py
