// The rotary embedding of heads. Inputs: the dense heads, the cosines and the sines.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

struct RotatePairsSpec {
  Sizes shape, table_strides;  // over the heads
  Size head_size, pairs;       // what lies behind the pairs is copied
  bool is_interleaved;
  bool has_full_tables;  // with an entry for each element, and not for each pair
  ARMNN_FIELDS(RotatePairsSpec, shape, table_strides, head_size, pairs, is_interleaved, has_full_tables);
};

OperatorPointer make_operator(const Target& target, const RotatePairsSpec& spec);

}  // namespace armnn_py
