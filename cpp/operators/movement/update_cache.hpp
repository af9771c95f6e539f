// Writes new rows into a cache. Inputs: the cache, the rows, and optionally an int64 start for each sample.
// Where the output is the very buffer of the cache, nothing else is written.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The three tensors are [samples, heads, rows, row_bytes], each with its own number of rows.
struct UpdateCacheSpec {
  Size samples, heads, old_rows, new_rows, output_rows, row_bytes;
  std::optional<Size> start;  // of all samples
  bool keeps_later_rows;      // which are zeros otherwise
  ARMNN_FIELDS(UpdateCacheSpec, samples, heads, old_rows, new_rows, output_rows, row_bytes, start, keeps_later_rows);
};

OperatorPointer make_operator(const Target& target, const UpdateCacheSpec& spec);

}  // namespace armnn_py
