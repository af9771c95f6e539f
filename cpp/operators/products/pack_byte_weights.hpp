// Packs a quantised layer's weights for ByteProduct, and moves the offsets' share of each sum into its bias.
#pragma once

#include <functional>

#include "kernels/quantized/product.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct ByteOperands {
  bool input_is_signed;
  int input_offset;
  bool weights_are_signed;
  Table<std::int32_t> weight_offsets;  // for each output channel, or one for all
  int gain;                            // multiplies the weights
  bool per_sample;                     // each sample has weights of its own
  bool has_bias, has_compensation;
  ARMNN_FIELDS(ByteOperands, input_is_signed, input_offset, weights_are_signed, weight_offsets, gain, per_sample,
               has_bias, has_compensation);
};

// Inputs: the weights as (matrices, filters, depth), then any bias and any compensation.
// The output has, for each matrix, its int32 biases and then its strips.
//
// A weight less its offset can need nine bits. So the steps are gone through in passes, whose weights add up to that.
class PackByteWeights final : public Operator {
 public:
  static constexpr Size unused = -1;

  struct Shape {
    Size channels, matrices, filters, depth, strip;
    Size phases, steps;  // a matrix has its filters once for each phase
    // For each phase, each step and each member of its group: the index of the weight along the depth, or `unused`.
    std::function<Sizes()> members;
  };

  // `staged_offset` is the input's offset as it is staged.
  PackByteWeights(const ByteProductKernels& kernels, ByteOperands operands, Shape shape, int staged_offset);
  Failure run(const Call& call) const override;

  Size passes() const { return passes_; }
  Size bias_bytes() const { return bias_bytes_; }
  Size matrix_bytes() const { return matrix_bytes_; }

 private:
  // As that of signed weights.
  int offset_of(Size channel) const;
  // Whether no input takes a sum of this filter, with its bias, beyond 32 bits.
  bool has_room(const std::uint8_t* weights, int offset, Size bias) const;
  // Returns the sum of what it wrote. `stride` is the bytes from one step to the next.
  std::uint32_t pack_column(const std::uint8_t* weights, const Size* members, int offset, std::int8_t* packed,
                            Size stride) const;

  ByteOperands operands_;
  Shape shape_;
  Size group_, member_count_, columns_, padded_columns_, passes_, bias_bytes_, matrix_bytes_;
  int staged_offset_;
};

}  // namespace armnn_py
