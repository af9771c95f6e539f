// Describes the weights that kernels/narrow_matrix.hpp draws, to the operators that read them.
#pragma once

#include "kernels/narrow_matrix.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// Their buffers are the scales or plain floats, then any words of codes, then any zero points.
struct NarrowWeights {
  Size columns, depth, block_size;
  int bits;
  ElementType scale_type;
  std::optional<ElementType> zero_point_type;
  ARMNN_FIELDS(NarrowWeights, columns, depth, block_size, bits, scale_type, zero_point_type);

  void complete() const {
    require(bits == 0 || bits == 2 || bits == 4 || bits == 8, "codes have 2, 4 or 8 bits");
    require(bits == 0 ? block_size == 1 && !zero_point_type : block_size > 0 && block_size % 16 == 0,
            "a block of codes is a multiple of 16");
    require(std::max(scale_type, zero_point_type.value_or(scale_type)) <= ElementType::bfloat16,
            "scales and zero points are floats");
  }

  Size blocks() const { return ceil_div(depth, block_size); }
  int buffer_count() const { return 1 + (bits > 0) + zero_point_type.has_value(); }

  void add_extents(Sizes& bytes) const {
    const Size count = product({ceil_div(columns, panel_width), panel_width, blocks()});
    bytes.push_back(product({count, bytes_of(scale_type)}));
    if (bits > 0) bytes.push_back(product({count, block_size / 8, bits}));
    if (zero_point_type) bytes.push_back(product({count, bytes_of(*zero_point_type)}));
  }

  NarrowMatrix in(const Call& call, int first) const {
    return {bits,
            depth,
            block_size,
            blocks(),
            bits > 0 ? call.input<std::int32_t>(first + 1) : nullptr,
            {call.inputs[first], scale_type},
            {zero_point_type ? call.inputs[first + 2] : nullptr, zero_point_type.value_or(scale_type)}};
  }
};

}  // namespace armnn_py
