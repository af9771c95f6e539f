// Inputs: data, gamma, beta (both float32, per channel). The output may be the input.
//
// Statistics take one pass, over values centred on a pivot that four samples suggest. The sums then show whether the
// pivot was near enough to the mean; a channel where it was not is summed again in float64.
//
// Work comes in groups: planes that fit the first-level cache together, or one channels-last sample. A group is cut
// into segments of a fixed size whose sums are merged in order, so threads may share out either groups or segments.
#pragma once

#include "kernels/instance_norm.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct InstanceNormSpec {
  using Operator = class InstanceNorm;
  ElementType type;
  Size batch, channels, positions;
  bool channels_last;
  double eps;
  Activation activation;
  ARMNN_FIELDS(InstanceNormSpec, type, batch, channels, positions, channels_last, eps, activation);
};

class InstanceNorm final : public Operator {
 public:
  InstanceNorm(const Target& target, const InstanceNormSpec& spec);
  Failure run(const Call& call) const override;

 private:
  void normalize_group(const Call& call, Size group, int worker, int threads) const;

  const InstanceNormKernels::Typed& kernels_;
  Size element_bytes_, batch_, channels_, positions_;
  bool interleaved_;
  double eps_;
  Activation activation_;

  Size group_channels_, groups_per_sample_;
  // Narrow pixels are taken several to a row, to fill the vectors.
  Size row_pixels_ = 1;
  Size segment_length_, segments_;
  int group_threads_ = 1, segment_threads_ = 1;

  Size padded_columns_;
  Scratch<float> coefficients_;
  Scratch<double> sums_;
};

}  // namespace armnn_py
