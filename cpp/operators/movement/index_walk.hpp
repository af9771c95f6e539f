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

  void complete() const;
  Size count() const;
  Size indices_bytes() const { return product({count(), std::ssize(picked_sizes), index_bytes}); }

  // Calls visit(i, places, count) in order, with the places of some indices from `i` on, until those from `first` to
  // `end` are through. It stops where one is out of range.
  template <class Visit>
  ARMNN_INLINE Failure in_batches(const std::byte* indices, Size first, Size end, Visit visit) const {
    constexpr Size batch = 256;
    Size places[batch];
    for (Size i = first; i < end; i += batch) {
      const Size count = std::min(batch, end - i);
      if (!find_places(indices, i, i + count, places)) return out_of_range;
      visit(i, places, count);
    }
    return nullptr;
  }

 private:
  bool find_places(const std::byte* indices, Size first, Size end, Size* places) const;
};

}  // namespace armnn_py
