#include "operators/movement/index_walk.hpp"

namespace armnn_py {
namespace {

// For `count` indices along the last axis, of which the first is at `start`.
template <class Index>
bool along_row(const IndexWalk& walk, const Index* indices, Size count, Size start, Size* __restrict places) {
  const Size depth = std::ssize(walk.picked_sizes), step = walk.strides.back();
  const auto add = [&](Size i, Size index, Size size, Size stride, Size start) {
    // Most indices count from the start.
    if (__builtin_expect(std::uint64_t(index) >= std::uint64_t(size), 0)) {
      if (index >= 0 || (index += size) < 0) return false;
    }
    places[i] = start + index * stride;
    return true;
  };
  const Size first_size = walk.picked_sizes[0], first_stride = walk.picked_strides[0];
#pragma GCC unroll 4
  for (Size i = 0; i < count; ++i) {
    if (!add(i, indices[i * depth], first_size, first_stride, start + i * step)) return false;
  }
  for (Size a = 1; a < depth; ++a) {
    for (Size i = 0, size = walk.picked_sizes[a], stride = walk.picked_strides[a]; i < count; ++i) {
      if (!add(i, indices[i * depth + a], size, stride, places[i])) return false;
    }
  }
  return true;
}

}  // namespace

void IndexWalk::complete() const {
  require(index_bytes == 4 || index_bytes == 8, "indices have 4 or 8 bytes");
  require(!shape.empty() && shape.size() == strides.size(), "each axis of the indices needs a stride");
  require(!picked_sizes.empty() && picked_sizes.size() == picked_strides.size(), "each coordinate needs a stride");
  require(count() > 0 && block > 0, "there is nothing to copy");
  Size end = block;
  for (std::size_t a = 0; a < shape.size(); ++a) end = sum({end, product({shape[a] - 1, strides[a]})});
  for (std::size_t a = 0; a < picked_sizes.size(); ++a) {
    require(picked_sizes[a] > 0, out_of_range);
    end = sum({end, product({picked_sizes[a] - 1, picked_strides[a]})});
  }
  require(end <= data_size, "the indices reach beyond the data");
}

Size IndexWalk::count() const {
  Size result = 1;
  for (Size size : shape) result = product({result, size});
  return result;
}

bool IndexWalk::find_places(const std::byte* indices, Size first, Size end, Size* places) const {
  const Size rank = std::ssize(shape), length = shape.back(), depth = std::ssize(picked_sizes);
  // Rows may be short, so the next one's start follows without a division, until the axis before the last is through.
  const Size rows = rank > 1 ? shape[rank - 2] : 1, row_stride = rank > 1 ? strides[rank - 2] : 0;
  while (first < end) {
    Size start = 0, column = first % length;
    for (Size a = rank - 2, rest = first / length; a >= 0; rest /= shape[a--]) start += rest % shape[a] * strides[a];
    for (Size row = first / length % rows; row < rows && first < end; ++row, start += row_stride, column = 0) {
      const Size count = std::min(length - column, end - first);
      const auto walk = [&]<class Index>(Index) {
        const Index* const own = reinterpret_cast<const Index*>(indices) + first * depth;
        return along_row(*this, own, count, start + column * strides.back(), places);
      };
      if (!(index_bytes == 4 ? walk(std::int32_t()) : walk(std::int64_t()))) return false;
      first += count, places += count;
    }
  }
  return true;
}

}  // namespace armnn_py
