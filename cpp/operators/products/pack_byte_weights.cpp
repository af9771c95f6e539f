#include "operators/products/pack_byte_weights.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace armnn_py {
namespace {

// The compensation follows int8 weights, which may lie at any address.
std::uint32_t word_at(const std::byte* words, Size index) {
  std::uint32_t word;
  std::memcpy(&word, words + 4 * index, 4);
  return word;
}

// A column of whole groups in the weights' own order, as most of a model's are. Returns the sum of what it wrote.
template <class Group>
std::uint32_t pack_in_order(const std::uint8_t* weights, Size depth, int flip, std::int8_t* packed, Size stride) {
  for (Size first = 0; first < depth; first += sizeof(Group), packed += stride) {
    Group group;
    std::memcpy(&group, weights + first, sizeof group);
    group ^= Group(flip * 0x0101010101010101u);
    std::memcpy(packed, &group, sizeof group);
  }
  std::uint32_t total = 0;
  for (Size i = 0; i < depth; ++i) total += std::int8_t(weights[i] ^ flip);
  return total;
}

}  // namespace

PackByteWeights::PackByteWeights(const ByteProductKernels& kernels, ByteOperands operands, Shape shape,
                                 int staged_offset)
    : operands_(std::move(operands)),
      shape_(std::move(shape)),
      width_(kernels.width),
      member_count_(product({shape_.steps, shape_.group})),
      columns_(product({shape_.filters, shape_.phases})),
      padded_columns_(round_up(columns_, kernels.width)),
      staged_offset_(staged_offset) {
  require(operands_.gain == 1 || operands_.gain == 2, "the gain is neither 1 nor 2");
  variant = "pack";
  const Size offsets = std::ssize(operands_.weight_offsets);
  require(offsets == 1 || offsets == shape_.channels, "the weights' offsets do not fit the channels");
  Size for_offsets = 0;
  for (Size channel = 0; channel < offsets; ++channel) {
    const int offset = offset_of(channel);
    require(offset >= -128 && offset < 128 && (offset == 0 || operands_.gain == 1), "an offset is out of range");
    for_offsets = std::max<Size>(for_offsets, (offset != 0) + (offset == -128));
  }
  sums_rows_ = for_offsets > 0 && shape_.may_sum_rows;
  passes_ = operands_.gain + (sums_rows_ ? 0 : for_offsets);
  const auto after = [](Size start, Size bytes) { return round_up(sum({start, bytes}), 16); };
  layout_.pairs_fit = product({padded_columns_, 4});
  layout_.strips = round_up(sum({layout_.pairs_fit, 1}), cache_line);
  layout_.offsets = after(layout_.strips, product({padded_columns_, member_count_, passes_}));
  layout_.zeros = after(layout_.offsets, sums_rows_ * layout_.pairs_fit);
  layout_.ones = after(layout_.zeros, sums_rows_ * width_ * 4);
  layout_.end = after(layout_.ones, product({sums_rows_, width_, member_count_}));
  input_bytes.assign(1 + operands_.has_bias + operands_.has_compensation, product({shape_.channels, 4}));
  input_bytes[0] = product({shape_.matrices, shape_.filters, shape_.depth});
  output_bytes = {product({shape_.matrices, layout_.end})};
}

int PackByteWeights::offset_of(Size channel) const {
  const Table<std::int32_t>& offsets = operands_.weight_offsets;
  return offsets[offsets.size() > 1 ? channel : 0] - operands_.weight_flip();
}

bool PackByteWeights::has_room(const std::uint8_t* weights, int offset, Size bias) const {
  if (shape_.depth * operands_.gain * 255 * 255 + std::abs(bias) <= INT32_MAX) return true;
  const int flip = operands_.weight_flip();
  const int low = (operands_.input_is_signed ? -128 : 0) - operands_.input_offset, high = low + 255;
  Size lowest = bias, highest = bias;
  for (Size i = 0; i < shape_.depth; ++i) {
    const int weight = (std::int8_t(weights[i] ^ flip) - offset) * operands_.gain;
    lowest += std::min(weight * low, weight * high), highest += std::max(weight * low, weight * high);
  }
  return lowest >= INT32_MIN && highest <= INT32_MAX;
}

std::uint32_t PackByteWeights::pack_column(const std::uint8_t* weights, const Size* members, int offset,
                                           std::int8_t* packed, Size stride) const {
  const Size count = member_count_, group = shape_.group;
  const int flip = operands_.weight_flip();
  std::uint32_t total = 0;
  for (Size pass = 0; pass < passes_; ++pass) {
    const bool is_offset = pass >= operands_.gain;
    const int share = is_offset ? std::min(-offset, 127) : 0;
    offset += share;
    for (Size first = 0; first < count; first += group, packed += stride) {
      for (Size i = 0; i < group; ++i) {
        const Size index = members[first + i];
        if (index != unused) total += packed[i] = std::int8_t(is_offset ? share : weights[index] ^ flip);
      }
    }
  }
  return total;
}

bool PackByteWeights::pairs_fit(const std::int8_t* strips) const {
  std::uint8_t overflows = 0;
  for (Size first = 0; first < padded_columns_; first += shape_.strip) {
    const Size step = std::min(shape_.strip, padded_columns_ - first) * shape_.group;
    const Size count = step * shape_.steps * passes_;
    for (Size i = step; i < count; ++i) overflows |= (strips[i] == -128) & (strips[i - step] == -128);
    strips += count;
  }
  return !overflows;
}

void PackByteWeights::pack_ones(const Size* members, std::int8_t* packed) const {
  for (Size step = 0; step < shape_.steps; ++step, members += shape_.group) {
    for (Size lane = 0; lane < width_; ++lane) {
      for (Size i = 0; i < shape_.group; ++i) *packed++ = members[i] != unused;
    }
  }
}

Failure PackByteWeights::run(const Call& call) const {
  std::memset(call.outputs[0], 0, output_bytes[0]);
  const Size steps = shape_.steps * passes_;
  const int flip = operands_.weight_flip();
  const Sizes members = shape_.members();
  const bool is_in_order = passes_ == 1 && Size(members.size()) == shape_.depth && std::ranges::is_sorted(members);
  const auto pack_quickly = !is_in_order        ? nullptr
                            : shape_.group == 2 ? pack_in_order<std::uint16_t>
                            : shape_.group == 4 ? pack_in_order<std::uint32_t>
                            : shape_.group == 8 ? pack_in_order<std::uint64_t>
                                                : nullptr;
  for (Size index = 0; index < shape_.matrices * columns_; ++index) {
    const Size column = index % columns_, filter = index / columns_ * shape_.filters + column % shape_.filters;
    const Size channel = filter % shape_.channels;
    const Size first = column - column % shape_.strip, strip = std::min(shape_.strip, padded_columns_ - first);
    std::int8_t* matrix = call.output<std::int8_t>(0) + index / columns_ * layout_.end;
    const std::uint8_t* weights = call.input<std::uint8_t>(0) + filter * shape_.depth;
    std::int8_t* const packed = matrix + layout_.strips + (first * steps + column - first) * shape_.group;
    const Size* const own_members = &members[column / shape_.filters * member_count_];
    const Size stride = strip * shape_.group;
    std::uint32_t total = pack_quickly ? pack_quickly(weights, shape_.depth, flip, packed, stride)
                                       : pack_column(weights, own_members, offset_of(channel), packed, stride);
    if (sums_rows_) total -= std::uint32_t(offset_of(channel)) * std::uint32_t(shape_.depth);
    std::uint32_t bias = operands_.has_bias ? word_at(call.inputs[1], channel) : 0;
    if (!has_room(weights, offset_of(channel), std::int32_t(bias))) {
      if (!operands_.has_bias) return "a sum could leave int32; fix the depth with shapes=, and it is computed exactly";
      return "the bias is so large that a sum could leave int32; make it constant, and the layer is computed exactly";
    }
    // oneDNN's compensation is -128 times the weights' sum, which leaves the rest of the offset.
    if (operands_.has_compensation) bias += word_at(call.inputs[1 + operands_.has_bias], channel) * operands_.gain;
    bias -= (staged_offset_ - 128 * operands_.has_compensation) * total;
    std::memcpy(matrix + 4 * column, &bias, 4);
    if (const int offset = offset_of(channel); sums_rows_)
      std::memcpy(matrix + layout_.offsets + 4 * column, &offset, 4);
    if (column + 1 < columns_) continue;
    matrix[layout_.pairs_fit] = pairs_fit(matrix + layout_.strips);
    if (sums_rows_) pack_ones(members.data(), matrix + layout_.ones);
  }
  return nullptr;
}

}  // namespace armnn_py
