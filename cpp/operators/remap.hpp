// output[i, j, ...] = input[tables[0][i], tables[1][j], ...], or `fill` where an index is outside.
// What lies behind the last table's axis moves as one block.
#pragma once

#include "kernels/copy.hpp"
#include "operators/index_table.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

class Remap final : public Operator {
 public:
  // `fill` is the bytes of one element.
  Remap(const Target& target, std::vector<IndexTable> tables, Size block_bytes, const std::string& fill);
  Failure run(const Call& call) const override;

 private:
  Size input_row(Size output_row) const;
  void write_row(const std::byte* input, std::byte* output) const;
  void write_fill(std::byte* output, Size bytes) const;

  const CopyKernels& kernels_;
  std::vector<IndexTable> tables_;
  Size block_bytes_, rows_ = 1;
  std::string fill_;
  // For the vector kernel, where the last table has many short runs; else empty.
  std::vector<std::int32_t> gather_offsets_;
  int threads_;
};

}  // namespace armnn_py
