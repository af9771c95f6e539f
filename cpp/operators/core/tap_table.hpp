// Says for each position along an axis which positions of the input it blends, and with what weights: a sparse matrix.
#pragma once

#include <new>
#include <optional>
#include <vector>

#include "kernels/resample.hpp"
#include "operators/core/index_table.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct TapTable {
  // As in Taps. A position's indices never fall, and no weight is zero. A position without taps is zero.
  Size input_size = 0;
  Sizes starts, indices;
  std::vector<float> weights;

  TapTable() = default;
  TapTable(Size input_size, Sizes starts, Sizes indices, std::vector<float> weights);
  // One tap of weight 1 for each position that is not outside.
  explicit TapTable(const IndexTable& table);

  // Narrows the input to the part that is read, and returns where that began.
  Size trim_input();

  Size size() const { return std::ssize(starts) - 1; }
  Size count(Size position) const { return starts[position + 1] - starts[position]; }
  Size fewest_taps() const;
  Size most_taps() const;
  Taps view() const { return {size(), starts.data(), indices.data(), weights.data()}; }
};

// Starts a vector on a cache line: loading a table across two lines made bilinear resizing a fifth slower.
template <class T>
struct LineAllocator {
  using value_type = T;
  LineAllocator() = default;
  template <class Other>
  LineAllocator(const LineAllocator<Other>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(operator new(count * sizeof(T), std::align_val_t(cache_line)));
  }
  void deallocate(T* items, std::size_t) { operator delete(items, std::align_val_t(cache_line)); }
  bool operator==(const LineAllocator&) const = default;
};

// A TapTable for a row of narrow pixels, laid out so that each vector spans several of them: see LaneTaps.
class LaneTable {
 public:
  // None where working pixel by pixel is better: for pixels of a vector or more, and where a gather would be needed,
  // unless `may_gather`. So many consecutive taps as `sharing` read the same windows.
  static std::optional<LaneTable> make(const TapTable& table, Size block, int width, bool may_gather, int sharing = 1);

  Reach reach() const { return reach_; }
  LaneTaps view() const {
    return {input_length_, output_length_, starts_.data(), windows_.data(), lanes_.data(), weights_.data()};
  }

 private:
  LaneTable(const TapTable& table, Size block, int width);
  bool fit_windows(int width, int sharing);
  bool fit_pairs(int width);

  Reach reach_ = Reach::gather;
  Size input_length_, output_length_;
  std::vector<Size> starts_{0};
  std::vector<std::int32_t> windows_;
  std::vector<std::int32_t, LineAllocator<std::int32_t>> lanes_;
  std::vector<float, LineAllocator<float>> weights_;
};

}  // namespace armnn_py
