// Packs a quantised layer's weights for ByteProduct, and moves the offsets' share of each sum into its bias.
#pragma once

#include <functional>

#include "kernels/quantized/product.hpp"
#include "operators/core/table_limit.hpp"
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

  // Turns stored weights into signed ones by an exclusive or, and their offsets by a subtraction.
  int weight_flip() const { return weights_are_signed ? 0 : 128; }
  void complete() const { check_steps(input_offset), std::ranges::for_each(weight_offsets, check_steps); }
};

// Inputs: the weights as (matrices, filters, depth), then any bias and any compensation.
//
// A weight less its offset can need nine bits. So either each row's inputs are summed, by one more strip whose weights
// are 1, or the steps are gone through in passes, whose weights add up to that.
class PackByteWeights final : public Operator {
 public:
  static constexpr Size unused = -1;

  struct Shape {
    Size channels, matrices, filters, depth, group, strip;
    bool may_sum_rows;
    Size phases, steps;  // a matrix has its filters once for each phase
    // For each phase, each step and each member of its group: the index of the weight along the depth, or `unused`.
    std::function<Sizes()> members;
  };

  // Where the parts of a matrix start, in bytes. The biases come first; the last three are for the sums of rows.
  struct Layout {
    Size pairs_fit, strips, offsets, zeros, ones, end;
  };

  // `staged_offset` is the input's offset as it is staged.
  PackByteWeights(const ByteProductKernels& kernels, ByteOperands operands, Shape shape, int staged_offset);
  Failure run(const Call& call) const override;

  Size passes() const { return passes_; }
  bool sums_rows() const { return sums_rows_; }
  const Layout& layout() const { return layout_; }

 private:
  // As that of signed weights.
  int offset_of(Size channel) const;
  // Whether no input takes a sum of this filter, with its bias, beyond 32 bits.
  bool has_room(const std::uint8_t* weights, int offset, Size bias) const;
  // Returns the sum of what it wrote. `stride` is the bytes from one step to the next.
  std::uint32_t pack_column(const std::uint8_t* weights, const Size* members, int offset, std::int8_t* packed,
                            Size stride) const;
  bool pairs_fit(const std::int8_t* strips) const;
  void pack_ones(const Size* members, std::int8_t* packed) const;

  ByteOperands operands_;
  Shape shape_;
  Size width_, member_count_, columns_, padded_columns_, passes_;
  bool sums_rows_;
  Layout layout_;
  int staged_offset_;
};

}  // namespace armnn_py
