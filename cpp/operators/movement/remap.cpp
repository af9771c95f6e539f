#include "operators/movement/remap.hpp"

#include <bit>
#include <cstring>

#include "operators/core/plane_rows.hpp"

namespace armnn_py {
namespace {

constexpr Size task_bytes = 64 * 1024;

}  // namespace

Remap::Remap(const Target& target, const RemapSpec& spec)
    : kernels_(kernels_for<ResampleKernels>(target)), tables_(spec.tables), block_bytes_(spec.block_bytes) {
  require(!tables_.empty() && spec.block_bytes > 0 && !spec.fill.empty(), "there is nothing to remap");
  require(std::has_single_bit(spec.fill.size()) && spec.block_bytes % spec.fill.size() == 0,
          "a block is not made of whole elements");
  if (tables_.size() == 1) tables_.insert(tables_.begin(), IndexTable(1, {0}));
  input_bytes = output_bytes = {spec.block_bytes};
  for (const IndexTable& table : tables_) {
    input_bytes[0] = product({input_bytes[0], table.input_size});
    output_bytes[0] = product({output_bytes[0], table.size()});
  }
  input_row_bytes_ = product({columns().input_size, spec.block_bytes});
  row_bytes_ = columns().size() * spec.block_bytes;
  threads_ = threads_for(target, double(output_bytes[0]) / 12);
  while (fill_.size() < 1024) fill_.append(spec.fill.begin(), spec.fill.end());

  // A call of memcpy costs about as much as picking 16 pixels or 512 bytes.
  const Size runs = std::ssize(columns().runs);
  const bool runs_are_long = columns().size() >= 16 * runs || row_bytes_ >= 512 * runs;
  const bool is_padded = std::ranges::count(columns().indices, IndexTable::outside) > 0;
  const Size lane_bytes = std::min<Size>(std::ssize(spec.fill), 4), block = spec.block_bytes / lane_bytes;
  // Narrow elements fill only part of each lane, so more than a few together are better moved as bytes.
  const bool suits_lanes = lane_bytes < 4 ? block <= 4 : !is_padded || spec.fill.size() == 4;
  if (!runs_are_long && suits_lanes && input_row_bytes_ > 0) {
    lanes_ = LaneTable::make(TapTable(columns()), block, kernels_.width, /*may_gather=*/false);
  }
  by_runs_ = !lanes_ && (runs_are_long || is_padded);
  if (is_padded) std::memcpy(&lane_fill_.emplace(), fill_.data(), 4);
  if (lanes_) pick_lanes_ = kernels_.pick_lanes[lane_bytes / 2][int(lanes_->reach())];
  variant = by_runs_ ? "runs" : lanes_ ? "lanes" : "pixels";
}

Size Remap::input_plane(Size output_plane) const {
  Size plane = 0, stride = 1;
  for (auto table = tables_.rbegin() + 2; table != tables_.rend(); ++table) {
    const Size index = table->indices[output_plane % table->size()];
    if (index == IndexTable::outside) return index;
    plane += index * stride;
    stride *= table->input_size;
    output_plane /= table->size();
  }
  return plane;
}

void Remap::write_fill(std::byte* output, Size bytes) const {
  for (Size done = 0; done < bytes; done += std::ssize(fill_)) {
    std::memcpy(output + done, fill_.data(), std::min(std::ssize(fill_), bytes - done));
  }
}

void Remap::write_rows(const PickedRows& picked) const {
  if (lanes_) return pick_lanes_(lanes_->view(), lane_fill_ ? &*lane_fill_ : nullptr, picked);
  if (!by_runs_) {
    return kernels_.pick_pixels(columns().indices.data(), columns().size(), columns().input_size, block_bytes_, picked);
  }
  for (Size row = 0; row < picked.count; ++row) {
    const std::byte* input = picked.input + picked.rows[row] * input_row_bytes_;
    std::byte* output = picked.output + row * row_bytes_;
    for (const auto [position, index, length] : columns().runs) {
      if (index == IndexTable::outside) {
        write_fill(output + position * block_bytes_, length * block_bytes_);
      } else {
        std::memcpy(output + position * block_bytes_, input + index * block_bytes_, length * block_bytes_);
      }
    }
  }
}

void Remap::write_plane(Size plane, Size first_row, Size end_row, const std::byte* input, std::byte* output) const {
  output += plane * rows().size() * row_bytes_;
  const Size source = input_plane(plane);
  const auto is_filled = [&](Size row) { return std::min(source, rows().indices[row]) == IndexTable::outside; };
  for (Size row = first_row, next = row; row < end_row; row = next) {
    while (next < end_row && is_filled(next) == is_filled(row)) ++next;
    if (is_filled(row)) {
      write_fill(output + row * row_bytes_, (next - row) * row_bytes_);
    } else {
      write_rows({input + source * rows().input_size * input_row_bytes_, &rows().indices[row], next - row,
                  output + row * row_bytes_});
    }
  }
}

Failure Remap::run(const Call& call) const {
  const Size height = rows().size(), planes = output_bytes[0] / row_bytes_ / height;
  parallel_for_rows(
      threads_, planes, height, ceil_div(task_bytes, row_bytes_),
      [&](Size plane, Size first, Size end, int) { write_plane(plane, first, end, call.inputs[0], call.outputs[0]); });
  return nullptr;
}

}  // namespace armnn_py
