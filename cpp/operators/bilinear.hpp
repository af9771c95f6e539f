// Blend's most common case, in one sweep with no scratch: float32, and one or two taps for every position.
//
// Columns are blended first, in registers, and once for all the output rows of a RowGroup.
#pragma once

#include "operators/tap_table.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class Bilinear final : public Operator {
 public:
  static bool takes(const TapTable& table) { return table.fewest_taps() >= 1 && table.most_taps() <= 2; }

  Bilinear(const Target& target, Size planes, const TapTable& rows, const TapTable& columns, Size block);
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
