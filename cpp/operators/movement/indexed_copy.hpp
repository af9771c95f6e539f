// Copies blocks of bytes from (gather) or to (scatter) the places that a tensor of indices names.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The indexed tensor is [outer, sizes..., block]. The other is [outer, count, run, block]: each of `count` indices has
// a coordinate for each of `sizes`, and stands for `run` neighbouring places. With `batched`, each outer slice has
// indices of its own. The inputs are the source and the indices.
struct IndexedCopySpec {
  using Operator = class IndexedCopy;
  bool scatters, batched;
  Size outer;
  Sizes sizes;
  Size block_bytes, count, run, index_bytes;
  ARMNN_FIELDS(IndexedCopySpec, scatters, batched, outer, sizes, block_bytes, count, run, index_bytes);
};

class IndexedCopy final : public Operator {
 public:
  IndexedCopy(const Target& target, const IndexedCopySpec& spec);
  Failure run(const Call& call) const override;

 private:
  template <class Index>
  bool find_offsets(const Index* indices, Size* offsets) const;
  // `Bytes` is the size of a run, or 0 for any.
  template <Size Bytes>
  void copy(const Call& call, const Size* offsets, Size first, Size end) const;

  bool scatters_, batched_;
  Size outer_, block_bytes_, count_, run_, index_bytes_, places_ = 1;
  std::vector<Size> sizes_;
  Scratch<Size> offsets_;
  int threads_;
};

}  // namespace armnn_py
