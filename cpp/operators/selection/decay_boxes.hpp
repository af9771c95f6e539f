// Soft non-maximum suppression of one list of boxes. A box that overlaps a kept one is dropped, or loses part of its
// score and queues again.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The inputs are float32: the boxes [boxes, 4], the scores [boxes], the thresholds of the overlap and of the scores,
// and sigma. The outputs are the kept boxes' int32 numbers [most] and their scores [most], both ending in zeros, and
// their count as int32.
struct DecayBoxesSpec {
  Size boxes, most;
  ARMNN_FIELDS(DecayBoxesSpec, boxes, most);
};
OperatorPointer make_operator(const Target& target, const DecayBoxesSpec& spec);

}  // namespace armnn_py
