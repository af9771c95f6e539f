// output[i, j, ...] = input[tables[0][i], tables[1][j], ...], or `fill` where an index is outside.
// What lies behind the last table's axis moves as one block. The last two tables are a plane's rows and columns.
#pragma once

#include "operators/core/tap_table.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct RemapSpec {
  using Operator = class Remap;
  std::vector<IndexTable> tables;
  Size block_bytes;
  Table<std::uint8_t> fill;  // the bytes of one element
  ARMNN_FIELDS(RemapSpec, tables, block_bytes, fill);
};

class Remap final : public Operator {
 public:
  Remap(const Target& target, const RemapSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const IndexTable& rows() const { return tables_[tables_.size() - 2]; }
  const IndexTable& columns() const { return tables_.back(); }
  Size input_plane(Size output_plane) const;
  void write_plane(Size plane, Size first_row, Size end_row, const std::byte* input, std::byte* output) const;
  void write_rows(const PickedRows& picked) const;
  void write_fill(std::byte* output, Size bytes) const;

  const ResampleKernels& kernels_;
  std::vector<IndexTable> tables_;
  Size block_bytes_, input_row_bytes_, row_bytes_;
  std::string fill_;
  // Long runs are copied whole. Short ones go pixel by pixel, or several pixels to a vector if there are `lanes_`.
  bool by_runs_;
  std::optional<LaneTable> lanes_;
  ResampleKernels::PickLanes pick_lanes_ = nullptr;
  std::optional<std::int32_t> lane_fill_;
  int threads_;
};

}  // namespace armnn_py
