#include "operators/resampling/bilinear.hpp"

#include "operators/core/plane_rows.hpp"

namespace armnn_py {
namespace {

constexpr Size tasks_per_thread = 4;

bool has_one_or_two_taps(const TapTable& table) { return table.fewest_taps() >= 1 && table.most_taps() <= 2; }

// A lone tap becomes two halves. A second tap of weight 0 would turn an infinity into NaN.
TapTable paired(const TapTable& table) {
  std::vector<Size> starts{0}, indices;
  std::vector<float> weights;
  starts.reserve(table.size() + 1), indices.reserve(2 * table.size()), weights.reserve(2 * table.size());
  for (Size position = 0; position < table.size(); ++position) {
    for (Size tap : {table.starts[position], table.starts[position + 1] - 1}) {
      indices.push_back(table.indices[tap]);
      weights.push_back(table.weights[tap] * (table.count(position) == 1 ? 0.5f : 1.0f));
    }
    starts.push_back(std::ssize(indices));
  }
  return {table.input_size, std::move(starts), std::move(indices), std::move(weights)};
}

std::vector<RowGroup> grouped(const TapTable& rows) {
  std::vector<RowGroup> groups;
  groups.reserve(rows.size());
  for (Size row = 0; row < rows.size(); ++row) {
    const RowGroup own{{rows.indices[2 * row], rows.indices[2 * row + 1]}, row, 0, {}};
    if (groups.empty() || groups.back().output_count == RowGroup::most_outputs ||
        !std::ranges::equal(groups.back().sources, own.sources)) {
      groups.push_back(own);
    }
    RowGroup& group = groups.back();
    std::copy_n(&rows.weights[2 * row], 2, group.weights[group.output_count++]);
  }
  return groups;
}

}  // namespace

bool Bilinear::takes(const Blending& spec) {
  // One row that stays one is a single axis to blend.
  if (spec.rows.input_size == 1 && spec.rows.size() == 1) return false;
  return spec.input_type == ElementType::float32 && spec.output_type == ElementType::float32 && spec.columns &&
         has_one_or_two_taps(spec.rows) && has_one_or_two_taps(*spec.columns);
}

Bilinear::Bilinear(const Target& target, const Blending& spec)
    : kernels_(kernels_for<ResampleKernels>(target)),
      planes_(spec.planes),
      input_height_(spec.rows.input_size),
      output_height_(spec.rows.size()),
      columns_(paired(spec.columns.value())),
      block_(spec.block) {
  require(spec.planes > 0 && spec.block > 0, "the tensor is empty");
  input_bytes = {product({spec.planes, input_height_, columns_.input_size, spec.block, 4})};
  output_bytes = {product({spec.planes, output_height_, columns_.size(), spec.block, 4})};
  groups_ = grouped(paired(spec.rows));
  lanes_ = LaneTable::make(columns_, spec.block, kernels_.width, /*may_gather=*/spec.block == 1, /*sharing=*/2);
  threads_ = threads_for(target, double(output_bytes[0]) / 8);
  variant = lanes_ ? "bilinear_lanes" : "bilinear_pixels";
}

Failure Bilinear::run(const Call& call) const {
  const Size input_length = columns_.input_size * block_, output_length = columns_.size() * block_;
  const bool streams = output_bytes[0] >= streaming_bytes && std::uintptr_t(call.outputs[0]) % cache_line == 0 &&
                       4 * (lanes_ ? output_length : block_) % cache_line == 0;
  const Size groups = std::ssize(groups_);
  parallel_for_rows(threads_, planes_, groups, ceil_div(planes_ * groups, threads_ * tasks_per_thread),
                    [&](Size plane, Size first, Size end, int) {
                      const RowGroups part{groups_.data() + first,
                                           groups_.data() + end,
                                           call.input(0) + plane * input_height_ * input_length,
                                           call.output(0) + plane * output_height_ * output_length,
                                           input_length,
                                           output_length,
                                           streams};
                      if (lanes_) return kernels_.bilinear_lanes[int(lanes_->reach())](lanes_->view(), part);
                      kernels_.bilinear_pixels(columns_.view(), block_, part);
                    });
  return nullptr;
}

}  // namespace armnn_py
