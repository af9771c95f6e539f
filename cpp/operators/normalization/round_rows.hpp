// Rounds each row of float32 to a grid of its own: see RnnQuantizeKernels::snap_to_own_grid. It may work in place.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

struct RoundRowsSpec {
  Size rows, length;
  bool is_symmetric;
  ARMNN_FIELDS(RoundRowsSpec, rows, length, is_symmetric);
};
OperatorPointer make_operator(const Target& target, const RoundRowsSpec& spec);

}  // namespace armnn_py
