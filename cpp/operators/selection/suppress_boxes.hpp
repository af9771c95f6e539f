// Non-maximum suppression. For each sample and class, boxes are taken by falling score, and one is kept unless it
// overlaps one that was kept before. Only as many are sorted as that takes.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The inputs are float32: the boxes [batch, boxes, 4], the scores [batch, classes, boxes], the threshold of the overlap
// and, with `has_lowest`, that of the scores. The outputs are the count, as int64, and [batch * classes * most] int32:
// the positions of the kept boxes' scores, and then zeros.
struct SuppressBoxesSpec {
  Size batch, classes, boxes, most;
  bool by_centres, has_lowest;
  ARMNN_FIELDS(SuppressBoxesSpec, batch, classes, boxes, most, by_centres, has_lowest);
};
OperatorPointer make_operator(const Target& target, const SuppressBoxesSpec& spec);

}  // namespace armnn_py
