#include "operators/resampling/blend.hpp"

#include <bit>

#include "operators/core/plane_rows.hpp"
#include "operators/resampling/bilinear.hpp"

namespace armnn_py {
namespace {

constexpr float whole_weight = 1;
// Each task starts with no rows kept, so there are few.
constexpr Size tasks_per_thread = 4;

Size rows_read(const TapTable& table) {
  Sizes indices = table.indices;
  std::ranges::sort(indices);
  return std::unique(indices.begin(), indices.end()) - indices.begin();
}

}  // namespace

struct Blend::Workspace {
  const void** tap_rows;
  const void** kept_sources;  // the input row that each slot was made from
  float* input_row;
  float* kept_rows;
};

Blend::Blend(const Target& target, Blending spec)
    : kernels_(kernels_for<ResampleKernels>(target)),
      input_type_(spec.input_type),
      output_type_(spec.output_type),
      planes_(spec.planes),
      rows_(std::move(spec.rows)),
      columns_(std::move(spec.columns)),
      block_(spec.block),
      scaling_(spec.scaling),
      input_length_(product({columns_ ? columns_->input_size : 1, spec.block})),
      output_length_(product({columns_ ? columns_->size() : 1, spec.block})),
      input_row_bytes_(product({input_length_, bytes_of(spec.input_type)})),
      output_row_bytes_(product({output_length_, bytes_of(spec.output_type)})),
      columns_first_(columns_ && rows_read(rows_) < rows_.size()),
      slot_stride_(round_up(output_length_, cache_line / 4)) {
  require(spec.planes > 0 && spec.block > 0, "the tensor is empty");
  require(std::max(input_type_, output_type_) <= ElementType::uint8, "there is no kernel for the data type");
  input_bytes = {product({spec.planes, rows_.input_size, input_row_bytes_})};
  output_bytes = {product({spec.planes, rows_.size(), output_row_bytes_})};
  if (columns_) lanes_ = LaneTable::make(*columns_, spec.block, kernels_.width, /*may_gather=*/spec.block == 1);
  if (lanes_) *columns_ = {};
  variant = !columns_ ? "rows" : columns_first_ ? "columns_first" : "rows_first";

  for (Size row = 0; row < rows_.size(); ++row) {
    if (!columns_first_ || rows_.count(row) == 0) continue;
    const Size span = rows_.indices[rows_.starts[row + 1] - 1] - rows_.indices[rows_.starts[row]] + 1;
    slots_ = std::max(slots_, Size(std::bit_ceil(std::uint64_t(span))));
  }
  const double elements_read = double(spec.planes) * double(rows_.indices.size()) * double(input_length_);
  threads_ = threads_for(target, (elements_read + double(output_bytes[0])) / 8);
  tap_rows_ = reserve<const void*>(rows_.most_taps(), threads_);
  kept_sources_ = reserve<const void*>(slots_, threads_);
  input_row_ = reserve<float>(input_length_, threads_);
  kept_rows_ = reserve<float>(columns_ ? product({slots_, slot_stride_}) : 0, threads_);
}

void Blend::blend_columns(const float* input, float* output) const {
  if (lanes_) return kernels_.blend_lanes[int(lanes_->reach())](lanes_->view(), input, output);
  kernels_.blend_pixels(columns_->view(), block_, input, output);
}

void Blend::rows_then_columns(const std::byte* plane, Size row, std::byte* output, const Workspace& space) const {
  const Size first = rows_.starts[row], count = rows_.count(row);
  const float* weights = rows_.weights.data() + first;
  for (Size tap = 0; tap < count; ++tap) space.tap_rows[tap] = plane + rows_.indices[first + tap] * input_row_bytes_;

  // The last stage writes straight to the output.
  float* const direct = output_type_ == ElementType::float32 ? reinterpret_cast<float*>(output) : nullptr;
  const void* values = count > 0 ? space.tap_rows[0] : nullptr;
  if (count != 1 || weights[0] != 1 || input_type_ != ElementType::float32 || !columns_) {
    float* blended = direct && !columns_ ? direct : space.input_row;
    kernels_.blend_rows_from[int(input_type_)](space.tap_rows, weights, count, input_length_, {}, blended);
    values = blended;
  }
  if (columns_) {
    blend_columns(static_cast<const float*>(values), direct ? direct : space.kept_rows);
    values = space.kept_rows;
  }
  if (!direct) kernels_.blend_rows_to[int(output_type_)](&values, &whole_weight, 1, output_length_, scaling_, output);
}

void Blend::columns_then_rows(const std::byte* plane, Size row, std::byte* output, const Workspace& space) const {
  const Size first = rows_.starts[row], count = rows_.count(row);
  for (Size tap = 0; tap < count; ++tap) {
    const Size index = rows_.indices[first + tap], slot = index & (slots_ - 1);
    const void* source = plane + index * input_row_bytes_;
    float* kept = space.kept_rows + slot * slot_stride_;
    space.tap_rows[tap] = kept;
    if (space.kept_sources[slot] == source) continue;
    space.kept_sources[slot] = source;
    if (input_type_ != ElementType::float32) {
      kernels_.blend_rows_from[int(input_type_)](&source, &whole_weight, 1, input_length_, {}, space.input_row);
      source = space.input_row;
    }
    blend_columns(static_cast<const float*>(source), kept);
  }
  kernels_.blend_rows_to[int(output_type_)](space.tap_rows, rows_.weights.data() + first, count, output_length_,
                                            scaling_, output);
}

Failure Blend::run(const Call& call) const {
  const Size height = rows_.size(), task_rows = ceil_div(planes_ * height, threads_ * tasks_per_thread);
  parallel_for_rows(threads_, planes_, height, task_rows, [&](Size plane, Size first, Size end, int worker) {
    const Workspace space{tap_rows_.of(call, worker), kept_sources_.of(call, worker), input_row_.of(call, worker),
                          kept_rows_.of(call, worker)};
    if (columns_first_) std::fill_n(space.kept_sources, slots_, nullptr);
    const std::byte* input = call.inputs[0] + plane * rows_.input_size * input_row_bytes_;
    for (Size row = first; row < end; ++row) {
      std::byte* output = call.outputs[0] + (plane * height + row) * output_row_bytes_;
      columns_first_ ? columns_then_rows(input, row, output, space) : rows_then_columns(input, row, output, space);
    }
  });
  return nullptr;
}

OperatorPointer make_blend(const Target& target, Blending spec) {
  if (Bilinear::takes(spec)) return new_operator<Bilinear>(target, spec);
  return new_operator<Blend>(target, std::move(spec));
}

}  // namespace armnn_py
