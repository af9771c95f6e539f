// What a reorder does besides moving elements, which is StridedCopy's job. All tensors here are row-major.
#pragma once

#include <optional>

#include "kernels/convert.hpp"
#include "operators/core/loop_nest.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Changes the type of elements. With `scale_strides`, a second input holds float32 scales, which multiply them first.
// The way is through float32, except between integers without scales: they keep every digit that fits.
struct ConvertSpec {
  using Operator = class Convert;
  ElementType input_type, output_type;
  Sizes shape;
  std::optional<Sizes> scale_strides;
  bool flush_denormals;
  ARMNN_FIELDS(ConvertSpec, input_type, output_type, shape, scale_strides, flush_denormals);
};

class Convert final : public Operator {
 public:
  Convert(const Target& target, const ConvertSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const ConvertKernels& kernels_;
  ElementType from_, to_;
  bool scaled_, flush_denormals_;
  LoopNest<1> outer_;  // over the scales
  LoopNest<1>::Loop rows_, columns_;
  Blocking blocking_;
  int threads_;
};

// Adds -128 times each int8 weight to the int32 sum that `sum_strides` lead to. The sums start at zero, and wrap.
struct CompensateSpec {
  using Operator = class Compensate;
  Sizes shape, sum_strides;
  ARMNN_FIELDS(CompensateSpec, shape, sum_strides);
};

class Compensate final : public Operator {
 public:
  Compensate(const Target& target, const CompensateSpec& spec);
  Failure run(const Call& call) const override;

 private:
  LoopNest<1> outer_;
  LoopNest<1>::Loop columns_;
};

// G w G', from (batch, 3, 3, count) to (batch, alpha, alpha, count). `transform` is G, alpha rows of 3.
struct WinogradWeightsSpec {
  using Operator = class WinogradWeights;
  Table<float> transform;
  Size batch, count;
  ARMNN_FIELDS(WinogradWeightsSpec, transform, batch, count);
};

class WinogradWeights final : public Operator {
 public:
  WinogradWeights(const Target& target, const WinogradWeightsSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const ConvertKernels& kernels_;
  std::vector<float> transform_;
  int alpha_;
  Blocking blocking_;
  int threads_;
};

}  // namespace armnn_py
