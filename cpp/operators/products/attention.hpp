// softmax(scale * query * key + mask) * value, for a batch of matrices that lie in their tensors in any order.
// A few rows of scores at a time go from the first product to the second, and never leave the cache.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// workloads/products/attention.py says what the inputs and options mean.
struct AttentionSpec {
  Sizes batch_shape;
  // Over the batch, and then over a matrix. They are 0 where a tensor is broadcast, and empty for an absent one.
  // A row of the bounds is a query's first key and the end of its keys. One of the sinks is a single score.
  Sizes query_strides, key_strides, value_strides, mask_strides, bounds_strides, sink_strides, output_strides;
  Size queries, depth, keys, features;
  ElementType cache_type;  // of the keys and values
  float scale, cap;
  bool zero_for_nan, zero_if_masked;
  ARMNN_FIELDS(AttentionSpec, batch_shape, query_strides, key_strides, value_strides, mask_strides, bounds_strides,
               sink_strides, output_strides, queries, depth, keys, features, cache_type, scale, cap, zero_for_nan,
               zero_if_masked);
};

OperatorPointer make_operator(const Target& target, const AttentionSpec& spec);

}  // namespace armnn_py
