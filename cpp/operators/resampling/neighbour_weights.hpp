// The weights of TFLite's quantised bilinear resize along one axis. It has no inputs.
#pragma once

#include "operators/resampling/coordinates.hpp"

namespace armnn_py {

// Outputs: for each position the weight of the source below it, and that of the source above. They are int32 with
// `ten_bits`, and else float32.
struct NeighbourWeightsSpec {
  ResampledAxis axis;
  CoordinateMode mode;
  CoordinatePrecision precision;
  ARMNN_FIELDS(NeighbourWeightsSpec, axis, mode, precision);
};
OperatorPointer make_operator(const Target& target, const NeighbourWeightsSpec& spec);

}  // namespace armnn_py
