// Blend's most common case, in one sweep with no scratch: float32, and one or two taps for every position.
//
// Columns are blended first, in registers, and once for all the output rows of a RowGroup.
#pragma once

#include "operators/resampling/blend.hpp"

namespace armnn_py {

class Bilinear final : public Operator {
 public:
  static bool takes(const Blending& spec);

  Bilinear(const Target& target, const Blending& spec);
  Failure run(const Call& call) const override;

 private:
  const ResampleKernels& kernels_;
  Size planes_, input_height_, output_height_;
  std::vector<RowGroup> groups_;
  TapTable columns_;
  std::optional<LaneTable> lanes_;
  Size block_;
  int threads_;
};

}  // namespace armnn_py
