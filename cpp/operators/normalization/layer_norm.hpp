// Layer, RMS and group normalization of contiguous rows. Everything but the data and its gradients is float32.
//
// One pass sums a row's values and their squares. That is accurate when the mean is small beside the spread, as it
// mostly is; any other row is summed again, around the mean that the first pass found.
#pragma once

#include "kernels/instance_norm.hpp"
#include "kernels/layer_norm.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct NormMatrix {
  ElementType type;
  Size rows, width;
  double eps;
  bool centred;
  ARMNN_FIELDS(NormMatrix, type, rows, width, eps, centred);

  Size bytes() const { return product({rows, width, bytes_of(type)}); }
  Size bytes_before(Size row) const { return row * width * bytes_of(type); }
  // Up to `count` rows of `data`, from row `first`.
  NormRows block(const std::byte* data, Size first, Size count) const {
    return {data + bytes_before(first), std::min(count, rows - first), width, eps, centred};
  }
};

ARMNN_ENUM(Statistics, unseen, written, given);

// Inputs: data, scale, shift, then mean and variance if they are given.
// Outputs: the result, which may be the data, then mean and variance if they are written.
struct LayerNormSpec {
  using Operator = class LayerNorm;
  NormMatrix matrix;
  Statistics statistics;
  ARMNN_FIELDS(LayerNormSpec, matrix, statistics);
};

class LayerNorm final : public Operator {
 public:
  LayerNorm(const Target& target, const LayerNormSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const LayerNormKernels::Typed& kernels_;
  NormMatrix matrix_;
  Statistics statistics_;
  Size block_rows_, task_rows_;
  int threads_;
};

// Inputs: data, the result's gradient, scale, mean, variance.
// Outputs: the data's gradient, which may be either of the first two inputs, then if `trains` the scale's and shift's.
//
// The last two are sums over rows. Those are cut into segments by their number alone, and merged in order.
struct LayerNormBackwardSpec {
  using Operator = class LayerNormBackward;
  NormMatrix matrix;
  bool constant_statistics, trains;
  ARMNN_FIELDS(LayerNormBackwardSpec, matrix, constant_statistics, trains);
};

class LayerNormBackward final : public Operator {
 public:
  LayerNormBackward(const Target& target, const LayerNormBackwardSpec& spec);
  Failure run(const Call& call) const override;

 private:
  void run_segment(const Call& call, Size segment, int worker) const;

  const LayerNormKernels::Typed& kernels_;
  NormMatrix matrix_;
  bool constant_statistics_, trains_;
  Size segment_rows_, segments_;
  // The scale's sums and then the shift's, each padded to a cache line. 0 without `trains`.
  Size sum_count_;
  int threads_;
  Scratch<float> block_sums_;
  Scratch<double> segment_sums_;
};

// Each row is one group of one channels-first sample. Inputs: data, gamma, beta (per channel). May work in place.
struct GroupNormSpec {
  using Operator = class GroupNorm;
  NormMatrix matrix;
  Size groups, group_channels;
  Activation activation;
  ARMNN_FIELDS(GroupNormSpec, matrix, groups, group_channels, activation);
};

class GroupNorm final : public Operator {
 public:
  GroupNorm(const Target& target, const GroupNormSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const LayerNormKernels::Typed& kernels_;
  const InstanceNormKernels::Passes& planar_;
  NormMatrix matrix_;
  Size groups_, group_channels_;
  Activation activation_;
  int threads_;
};

}  // namespace armnn_py
