// Resamples planes of rows × columns × block elements, by one tap table for the rows and one for the columns.
//
// Work along a row costs more than work across rows, so it is done on whichever side has fewer rows. When that is the
// input, the rows that were blended last are kept for the next outputs. The tables alone decide, so the bits are fixed.
#pragma once

#include "operators/core/tap_table.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct Blending {
  ElementType input_type, output_type;
  Size planes;
  TapTable rows;
  std::optional<TapTable> columns;  // without them, a row is one block
  Size block;
  SampleScaling scaling;
};
// A Bilinear where that takes it, and else a Blend.
OperatorPointer make_blend(const Target& target, Blending spec);

class Blend final : public Operator {
 public:
  Blend(const Target& target, Blending spec);
  Failure run(const Call& call) const override;

 private:
  struct Workspace;
  void blend_columns(const float* input, float* output) const;
  void rows_then_columns(const std::byte* plane, Size row, std::byte* output, const Workspace& space) const;
  void columns_then_rows(const std::byte* plane, Size row, std::byte* output, const Workspace& space) const;

  const ResampleKernels& kernels_;
  ElementType input_type_, output_type_;
  Size planes_;
  TapTable rows_;
  std::optional<TapTable> columns_;  // emptied if there are lanes
  std::optional<LaneTable> lanes_;
  Size block_;
  SampleScaling scaling_;

  Size input_length_, output_length_, input_row_bytes_, output_row_bytes_;
  bool columns_first_;
  // Input row i is kept in slot i % slots_, which is a power of two.
  Size slots_ = 1, slot_stride_;
  int threads_;
  Scratch<const void*> tap_rows_, kept_sources_;
  Scratch<float> input_row_, kept_rows_;
};

}  // namespace armnn_py
