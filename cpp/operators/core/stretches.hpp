// Runs an operator along one long axis a stretch at a time, so that its tables and its scratch are those of a stretch.
// Where the tables repeat, all the inner stretches share one operator.
#pragma once

#include <functional>

#include "runtime/operator.hpp"

namespace armnn_py {

// From position `first` to before `end`, going on by `outputs` positions moves all that is read by `inputs`.
struct Period {
  Size first = 0, end = 0, outputs = 1, inputs = 0;
};

// The middle axis of tensors of (lines, positions, block) elements.
struct LongAxis {
  Size lines, input_size, size, block;
  Size input_element_bytes, output_element_bytes;
  Period period;
  Size entries = 1;  // of a position's tables
  Size taps = 1;     // that a position reads
};

// The operator writes some positions of one line. Its input begins at the position `first_input`.
struct Stretch {
  Size first_input;
  OperatorPointer op;
};
using MakeStretch = std::function<Stretch(const Target&, Size first, Size end)>;

// Null if the axis is too short for this to pay.
OperatorPointer in_stretches(const Target& target, const LongAxis& axis, const MakeStretch& make);

}  // namespace armnn_py
