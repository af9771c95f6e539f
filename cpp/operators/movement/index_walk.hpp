// The places that a tensor of indices names, where an index's own position counts too.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The indices are [shape..., a coordinate for each of `picked_sizes`]. Each names a block of the data, which starts at
// its position times `strides`, plus its coordinates times `picked_strides`. A coordinate may count from the end.
struct IndexWalk {
  Sizes shape, strides, picked_sizes, picked_strides;
  Size block, data_size, index_bytes;
  ARMNN_FIELDS(IndexWalk, shape, strides, picked_sizes, picked_strides, block, data_size, index_bytes);

  static constexpr Failure out_of_range = "an index is out of range; an axis of size n takes -n to n - 1";

  void complete() const {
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

  Size count() const {
    Size result = 1;
    for (Size size : shape) result = product({result, size});
    return result;
  }
  Size indices_bytes() const { return product({count(), std::ssize(picked_sizes), index_bytes}); }

  // Calls visit(i, place) in order, for the indices from `first` to `end`. It stops at one that is out of range.
  template <class Visit>
  Failure for_each(const std::byte* indices, Size first, Size end, const Visit& visit) const {
    const auto walk = [&]<class Index>(Index) {
      return for_each_row(first, end, [&](Size from, Size to, Size start) {
        return along_row(reinterpret_cast<const Index*>(indices), from, to, start, visit);
      });
    };
    return (index_bytes == 4 ? walk(std::int32_t()) : walk(std::int64_t())) ? nullptr : out_of_range;
  }

 private:
  // Calls visit(from, to, start) for each stretch along the last axis, while that returns true.
  template <class Visit>
  bool for_each_row(Size first, Size end, const Visit& visit) const {
    const Size rank = std::ssize(shape), length = shape.back();
    // Rows may be short, so the next one's start follows without a division, until the axis before the last is through.
    const Size rows = rank > 1 ? shape[rank - 2] : 1, row_stride = rank > 1 ? strides[rank - 2] : 0;
    while (first < end) {
      Size start = 0, column = first % length;
      for (Size a = rank - 2, rest = first / length; a >= 0; rest /= shape[a--]) start += rest % shape[a] * strides[a];
      for (Size row = first / length % rows; row < rows && first < end; ++row, start += row_stride, column = 0) {
        const Size stop = std::min(first + length - column, end);
        if (!visit(first, stop, start + column * strides.back())) return false;
        first = stop;
      }
    }
    return true;
  }

  template <class Index, class Visit>
  bool along_row(const Index* indices, Size from, Size to, Size start, Visit visit) const {
    const Size depth = std::ssize(picked_sizes), step = strides.back();
    const auto pick = [](Size index, Size size, Size stride, Size& place) {
      if (index < 0) index += size;
      if (std::uint64_t(index) >= std::uint64_t(size)) return false;
      place += index * stride;
      return true;
    };
    if (depth == 1) {
      for (Size i = from, size = picked_sizes[0], stride = picked_strides[0]; i < to; ++i, start += step) {
        Size place = start;
        if (!pick(indices[i], size, stride, place)) return false;
        visit(i, place);
      }
      return true;
    }
    for (Size i = from; i < to; ++i, start += step) {
      Size place = start;
      for (Size a = 0; a < depth; ++a) {
        if (!pick(indices[i * depth + a], picked_sizes[a], picked_strides[a], place)) return false;
      }
      visit(i, place);
    }
    return true;
  }
};

}  // namespace armnn_py
