// softmax(scale * query * key + mask) * value, for a batch of matrices that lie in their tensors in any order.
// A few rows of scores at a time go from the first product to the second, and never leave the cache.
#pragma once

#include "kernels/along_axis.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/products/pack_panels.hpp"

namespace armnn_py {

struct AttentionSpec {
  using Operator = class Attention;
  Sizes batch_shape;
  // Over the batch, and then over a matrix. They are 0 where a tensor is broadcast, and for an absent mask.
  Sizes query_strides, key_strides, value_strides, mask_strides, output_strides;
  Size queries, depth, keys, features;
  float scale;
  bool has_mask;
  bool zero_for_nan;  // of the softmax
  ARMNN_FIELDS(AttentionSpec, batch_shape, query_strides, key_strides, value_strides, mask_strides, output_strides,
               queries, depth, keys, features, scale, has_mask, zero_for_nan);
};

class Attention final : public Operator {
 public:
  enum Tensor { query, key, value, mask, output, tensor_count };

  Attention(const Target& target, const AttentionSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const GemmKernels& gemm_;
  const CopyKernels& copy_;
  const AlongAxisKernels& along_axis_;
  LoopNest<tensor_count> batch_;
  std::array<Size, tensor_count> row_strides_, column_strides_;
  Size depth_, keys_, features_, packed_keys_;
  float scale_;
  bool has_mask_, zero_for_nan_;
  int threads_;
  Blocking blocking_;
  Scratch<float> key_panels_, value_panels_, scores_;
};

}  // namespace armnn_py
