#include "operators/movement/indexed_copy.hpp"

#include <algorithm>
#include <cstring>

namespace armnn_py {

IndexedCopy::IndexedCopy(const Target& target, const IndexedCopySpec& spec)
    : scatters_(spec.scatters),
      batched_(spec.batched),
      outer_(spec.outer),
      block_bytes_(spec.block_bytes),
      count_(spec.count),
      run_(spec.run),
      index_bytes_(spec.index_bytes),
      sizes_(spec.sizes) {
  require(spec.index_bytes == 4 || spec.index_bytes == 8, "indices have 4 or 8 bytes");
  require(spec.outer > 0 && spec.count > 0 && spec.run > 0 && spec.block_bytes > 0, "there is nothing to copy");
  for (Size size : sizes_) places_ = product({places_, size});
  const Size indexed = product({spec.outer, places_, spec.block_bytes}),
             dense = product({spec.outer, spec.count, spec.run, spec.block_bytes});
  const Size indices = product({spec.batched ? spec.outer : 1, spec.count});
  input_bytes = {spec.scatters ? dense : indexed, product({indices, std::ssize(sizes_), spec.index_bytes})};
  output_bytes = {spec.scatters ? indexed : dense};
  offsets_ = reserve<Size>(indices);
  // Indices may repeat, so a scatter keeps their order.
  threads_ = spec.scatters ? 1 : threads_for(target, double(dense) / 12);
  kept_inputs = all_inputs;
  variant = spec.scatters ? "scatter" : "gather";
}

template <class Index>
bool IndexedCopy::find_offsets(const Index* indices, Size* offsets) const {
  for (Size i = 0, end = batched_ ? outer_ * count_ : count_; i < end; ++i) {
    Size place = 0;
    for (const Size size : sizes_) {
      const Size index = *indices++;
      if (index < -size || index >= size) return false;
      place = place * size + (index < 0 ? index + size : index);
    }
    if (place > places_ - run_) return false;
    offsets[i] = place * block_bytes_;
  }
  return true;
}

template <Size Bytes>
void IndexedCopy::copy(const Call& call, const Size* offsets, Size first, Size end) const {
  const Size bytes = Bytes ? Bytes : run_ * block_bytes_, count = count_;
  const std::byte* const input = call.inputs[0];
  std::byte* const output = call.outputs[0];
  for (Size slice = first / count; first < end; ++slice) {
    const Size base = slice * places_ * block_bytes_, stop = std::min(end, (slice + 1) * count);
    const Size* offset = offsets + (batched_ ? first : first - slice * count);
    if (scatters_) {
      for (; first < stop; ++first) std::memcpy(output + base + *offset++, input + first * bytes, bytes);
    } else {
      for (; first < stop; ++first) std::memcpy(output + first * bytes, input + base + *offset++, bytes);
    }
  }
}

Failure IndexedCopy::run(const Call& call) const {
  Size* const offsets = offsets_.of(call);
  const bool in_range = index_bytes_ == 4 ? find_offsets(call.input<std::int32_t>(1), offsets)
                                          : find_offsets(call.input<std::int64_t>(1), offsets);
  if (!in_range) return "an index is out of range; an axis of size n takes -n to n - 1";
  const Size bytes = run_ * block_bytes_, total = outer_ * count_, share = ceil_div(total, threads_);
  const auto copier = bytes == 1   ? &IndexedCopy::copy<1>
                      : bytes == 2 ? &IndexedCopy::copy<2>
                      : bytes == 4 ? &IndexedCopy::copy<4>
                      : bytes == 8 ? &IndexedCopy::copy<8>
                                   : &IndexedCopy::copy<0>;
  parallel_for(threads_, ceil_div(total, share), [&](Size task, int) {
    (this->*copier)(call, offsets, task * share, std::min(total, (task + 1) * share));
  });
  return nullptr;
}

}  // namespace armnn_py
