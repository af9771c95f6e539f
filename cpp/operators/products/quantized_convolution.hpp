// A channels-last convolution of bytes. Dense layers and matrix products are the kind with one tap.
#pragma once

#include "kernels/quantized/winograd.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/core/rescaling.hpp"
#include "operators/products/convolution_geometry.hpp"
#include "operators/products/pack_byte_weights.hpp"

namespace armnn_py {

// Inputs: the data, and those of PackByteWeights. Output: bytes, or the int32 sums if there is no rescaling.
struct QuantizedConvolutionSpec {
  using Operator = class QuantizedConvolution;
  ConvolutionGeometry geometry;
  ByteOperands operands;
  std::optional<Rescaling> rescaling;  // for each output channel, or one for all
  // Divides the output's width. The packed weights depend on this, and not on the width itself.
  Size width_multiple;
  ARMNN_FIELDS(QuantizedConvolutionSpec, geometry, operands, rescaling, width_multiple);
};

// A task stages the input of a block of adjacent output pixels, and multiplies it. The staged input is
//
//   dense:      (kernel depth, padded rows, padded columns, channels)
//   depthwise:  (output rows, groups of the kernel's rows, padded columns, channels, a row of the group)
//
// With few filters, `fold` adjacent pixels count as one with that many times the filters, to fill the vectors.
class QuantizedConvolution : public Operator {
 public:
  QuantizedConvolution(const Target& target, const QuantizedConvolutionSpec& spec, bool offset_varies = false);
  Failure run(const Call& call) const override;

 protected:
  // Unless the offset varies, it is the spec's.
  void convolve(const Call& call, int input_offset) const;
  // For the sums of each product, while they are in the cache. Its first column is this one of all.
  virtual void finish(const Call&, const ByteProduct&, Size /*column*/) const {}
  Size fold() const { return fold_; }

 private:
  bool needs_staging() const;
  Size steps_for(Size fold) const;
  Size cheapest_fold(Size width_multiple) const;
  bool may_sum_rows() const { return !is_depthwise_ && fold_ == 1 && filters_ > 2 * kernels_.width; }
  bool pays_for_tiles(const ByteOperands& operands) const;
  void choose_blocks(Size strips);
  void choose_blocks_of_tiles(Size strips);
  Sizes layout_of(const ByteOperands& operands) const;
  // These two list the steps, and return what lists their members for the packer.
  std::function<Sizes()> dense_steps();
  std::function<Sizes()> depthwise_steps();

  ByteLine line_under(const Blocking::Block& block, ByteLine::Run* runs, int padding) const;
  int staged(int offset) const;
  void make_biases(const Call& call, int input_offset) const;
  void stage(const Call& call, const Blocking::Block& block, const ByteLine& line, std::byte* staged) const;
  const std::byte* corner_of(const Call& call, const Blocking::Block& block) const;
  void multiply(const Call& call, const Blocking::Block& block, Size part, int worker, const std::byte* staged) const;
  void multiply_tiles(const Call& call, const Blocking::Block& block, ByteProduct product, Size column) const;

  const ByteProductKernels& kernels_;
  const ByteWinogradKernels& winograd_;
  const ConvolutionGeometry shape_;
  const bool is_depthwise_, per_sample_;
  const ByteProductKernels::Method& method_;
  const bool is_signed_;
  const int flip_, offset_;
  // A matrix has the weights of one group, or of all if each has one channel.
  const Size matrices_, filters_, fold_, columns_;
  // Of the staged input. Lines are its rows, and for a depthwise layer there are `layers_` to an output row.
  const Size layers_, pixel_bytes_;
  const bool is_staged_, is_tiled_;
  Size line_bytes_, padding_bytes_ = 0;

  std::optional<RescalingTables> rescaling_;
  int threads_;
  Blocking blocking_;
  Size part_columns_;
  std::vector<Size> row_bytes_, step_bytes_;
  std::shared_ptr<PackByteWeights> packer_;
  Scratch<std::byte> padding_row_, for_kernel_;
  Scratch<ByteLine::Run> runs_;
  Scratch<std::int32_t> row_sums_;
  std::optional<Scratch<std::int32_t>> biases_;  // for an offset that varies
  std::optional<Scratch<std::byte>> staged_;     // for blocks too large for the stack
};

}  // namespace armnn_py
