// output[i, j, ...] = input[tables[0][i], tables[1][j], ...], or `fill` where an index is outside.
// What lies behind the last table's axis moves as one block.
#pragma once

#include "operators/core/index_table.hpp"
#include "operators/core/stretches.hpp"

namespace armnn_py {

struct RemapSpec {
  std::vector<IndexTable> tables;
  Size block_bytes;
  Table<std::uint8_t> fill;  // the bytes of one element
  ARMNN_FIELDS(RemapSpec, tables, block_bytes, fill);
};
OperatorPointer make_operator(const Target& target, RemapSpec spec);

// Remaps one axis by `index_at(position)`. Null as for `in_stretches`.
OperatorPointer remap_in_stretches(const Target& target, const LongAxis& axis, const Table<std::uint8_t>& fill,
                                   const std::function<Size(Size)>& index_at);

}  // namespace armnn_py
