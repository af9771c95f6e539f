#include "operators/movement/remap.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "operators/core/plane_rows.hpp"
#include "operators/core/table_limit.hpp"
#include "operators/core/tap_table.hpp"

namespace armnn_py {
namespace {

constexpr Size task_bytes = 64 * 1024;
// In elements. The indices of so many stay in the first-level cache.
constexpr Size small_plane = 4096;
// Fewer planes would not earn back the making of a table for a whole one.
constexpr Size many_planes = 16;

bool changes_nothing(const IndexTable& table) { return table.is_identity() && table.size == table.input_size; }

// A few channels of a pixel are moved sooner than memcpy is called.
inline void copy_run(std::byte* to, const void* source, Size bytes) {
  const auto* from = static_cast<const std::byte*>(source);
  constexpr Size piece = 16;
  if (bytes < piece || bytes > 24 * piece) return void(std::memcpy(to, from, bytes));
  for (Size done = 0; done < bytes - piece; done += piece) {
    std::memcpy(to + done, from + done, piece);
    asm("" : "+r"(done));  // or the compiler makes a call of the loop
  }
  std::memcpy(to + bytes - piece, from + bytes - piece, piece);
}

Sizes indices_of(const IndexTable& table) {
  Sizes indices(table_size(table.size));
  for (Size position = 0; position < table.size; ++position) indices[position] = table.at(position);
  return indices;
}

IndexTable as_one_row(const IndexTable& rows, const IndexTable& columns) {
  const Sizes across = indices_of(columns);
  Sizes indices(rows.size * columns.size, IndexTable::outside);
  for (Size y = 0; y < rows.size; ++y) {
    const Size row = rows.at(y);
    for (Size x = 0; row != IndexTable::outside && x < columns.size; ++x) {
      if (across[x] != IndexTable::outside) indices[y * columns.size + x] = row * columns.input_size + across[x];
    }
  }
  return {rows.input_size * columns.input_size, std::move(indices)};
}

// The last two tables are a plane's rows and columns.
class Remap final : public Operator {
 public:
  Remap(const Target& target, RemapSpec spec);
  Failure run(const Call& call) const override;

 private:
  const IndexTable& rows() const { return tables_[tables_.size() - 2]; }
  const IndexTable& columns() const { return tables_.back(); }
  void choose_method(Size element_bytes);
  Size input_plane(Size output_plane) const;
  void write_plane(Size plane, Size first_row, Size end_row, const std::byte* input, std::byte* output) const;
  void write_rows(const PickedRows& picked) const;
  void write_fill(std::byte* output, Size bytes) const;

  const ResampleKernels& kernels_;
  std::vector<IndexTable> tables_;
  Size block_bytes_, input_row_bytes_, row_bytes_;
  std::array<std::uint8_t, 1024> fill_;
  // The columns are in one of three forms. Long runs are copied whole. Short ones go several pixels to a vector, or
  // pixel by pixel.
  std::vector<IndexTable::Run> runs_;
  std::optional<LaneTable> lanes_;
  Sizes pixels_;
  ResampleKernels::PickLanes pick_lanes_ = nullptr;
  std::optional<std::int32_t> lane_fill_;
  int threads_;
};

Remap::Remap(const Target& target, RemapSpec spec)
    : kernels_(kernels_for<ResampleKernels>(target)), tables_(std::move(spec.tables)), block_bytes_(spec.block_bytes) {
  input_bytes = output_bytes = {block_bytes_};
  for (const IndexTable& table : tables_) {
    input_bytes[0] = product({input_bytes[0], table.input_size});
    output_bytes[0] = product({output_bytes[0], table.size});
  }
  const Size element_bytes = std::ssize(spec.fill);
  if (tables_.size() > 1 && columns().input_size < columns().size) {
    // A small plane that widens goes as one row, whose stores are all whole vectors.
    const Size plane_bytes = rows().size * columns().size * block_bytes_;
    if (plane_bytes <= small_plane * element_bytes && output_bytes[0] >= many_planes * plane_bytes) {
      tables_.end()[-2] = as_one_row(rows(), columns());
      tables_.pop_back();
    }
  }
  if (tables_.size() == 1) tables_.insert(tables_.begin(), IndexTable(1));
  input_row_bytes_ = product({columns().input_size, block_bytes_});
  row_bytes_ = columns().size * block_bytes_;
  threads_ = threads_for(target, double(output_bytes[0]) / 12);
  std::ranges::copy(spec.fill, fill_.begin());
  for (Size done = element_bytes; done < std::ssize(fill_); done *= 2) std::copy_n(&fill_[0], done, &fill_[done]);
  choose_method(element_bytes);
}

void Remap::choose_method(Size element_bytes) {
  bool is_padded = false;
  runs_.reserve(table_size(columns().most_runs()));
  columns().for_each_run(0, columns().size, [&](Size position, Size index, Size length) {
    runs_.push_back({position, index, length});
    is_padded |= index == IndexTable::outside;
  });
  // A call of memcpy costs about as much as picking 16 pixels or 512 bytes.
  const Size runs = std::ssize(runs_);
  const bool runs_are_long = columns().size >= 16 * runs || row_bytes_ >= 512 * runs;
  const Size lane_bytes = std::min<Size>(element_bytes, 4), block = block_bytes_ / lane_bytes;
  // Narrow elements fill only part of each lane, so more than a few together are better moved as bytes.
  const bool suits_lanes = lane_bytes < 4 ? block <= 4 : !is_padded || element_bytes == 4;
  if (!runs_are_long && suits_lanes && block < kernels_.width && input_row_bytes_ > 0) {
    lanes_ = LaneTable::make(TapTable(columns()), block, kernels_.width, /*may_gather=*/false);
  }
  const bool by_runs = !lanes_ && (runs_are_long || is_padded);
  if (!by_runs) runs_ = decltype(runs_)();
  if (!by_runs && !lanes_) pixels_ = indices_of(columns());
  if (is_padded) std::memcpy(&lane_fill_.emplace(), fill_.data(), 4);
  if (lanes_) pick_lanes_ = kernels_.pick_lanes[lane_bytes / 2][int(lanes_->reach())];
  kept_inputs = all_inputs;
  variant = by_runs ? "runs" : lanes_ ? "lanes" : "pixels";
}

Size Remap::input_plane(Size output_plane) const {
  Size plane = 0, stride = 1;
  for (auto table = tables_.rbegin() + 2; table != tables_.rend(); ++table) {
    const Size index = table->at(output_plane % table->size);
    if (index == IndexTable::outside) return index;
    plane += index * stride;
    stride *= table->input_size;
    output_plane /= table->size;
  }
  return plane;
}

void Remap::write_fill(std::byte* output, Size bytes) const {
  for (Size done = 0; done < bytes; done += std::ssize(fill_)) {
    copy_run(output + done, fill_.data(), std::min<Size>(std::ssize(fill_), bytes - done));
  }
}

void Remap::write_rows(const PickedRows& picked) const {
  if (lanes_) return pick_lanes_(lanes_->view(), lane_fill_ ? &*lane_fill_ : nullptr, picked);
  if (runs_.empty()) {
    return kernels_.pick_pixels(pixels_.data(), columns().size, columns().input_size, block_bytes_, picked);
  }
  for (Size row = 0; row < picked.count; ++row) {
    const std::byte* input = picked.input + picked.rows[row] * input_row_bytes_;
    std::byte* output = picked.output + row * row_bytes_;
    for (const auto [position, index, length] : runs_) {
      if (index == IndexTable::outside) {
        write_fill(output + position * block_bytes_, length * block_bytes_);
      } else {
        copy_run(output + position * block_bytes_, input + index * block_bytes_, length * block_bytes_);
      }
    }
  }
}

void Remap::write_plane(Size plane, Size first_row, Size end_row, const std::byte* input, std::byte* output) const {
  output += plane * rows().size * row_bytes_;
  const Size source = input_plane(plane);
  if (source == IndexTable::outside)
    return write_fill(output + first_row * row_bytes_, (end_row - first_row) * row_bytes_);
  input += source * rows().input_size * input_row_bytes_;
  std::array<Size, 128> indices;
  for (Size row = first_row, count; row < end_row; row += count) {
    const Size most = std::min<Size>(end_row - row, std::ssize(indices));
    const bool is_filled = rows().at(row) == IndexTable::outside;
    for (count = 0; count < most; ++count) {
      indices[count] = rows().at(row + count);
      if ((indices[count] == IndexTable::outside) != is_filled) break;
    }
    if (is_filled) {
      write_fill(output + row * row_bytes_, count * row_bytes_);
    } else {
      write_rows({input, indices.data(), count, output + row * row_bytes_});
    }
  }
}

Failure Remap::run(const Call& call) const {
  const Size height = rows().size, planes = output_bytes[0] / row_bytes_ / height;
  parallel_for_rows(
      threads_, planes, height, ceil_div(task_bytes, row_bytes_),
      [&](Size plane, Size first, Size end, int) { write_plane(plane, first, end, call.inputs[0], call.outputs[0]); });
  return nullptr;
}

// Null unless all that happens is that one long axis is stepped through.
OperatorPointer stepping_in_stretches(const Target& target, const RemapSpec& spec) {
  const IndexTable& table = spec.tables.back();
  if (table.list || table.step == 1 || table.spacing > 1 || table.mode != PaddingMode::constant) return nullptr;
  if (table.at(0) == IndexTable::outside || table.at(table.size - 1) == IndexTable::outside) return nullptr;
  Size lines = 1;
  for (auto outer = spec.tables.begin(); &*outer != &table; ++outer) {
    if (!changes_nothing(*outer)) return nullptr;
    lines = product({lines, outer->size});
  }
  const Size bytes = std::ssize(spec.fill);
  const LongAxis axis{
      lines, table.input_size, table.size, spec.block_bytes / bytes, bytes, bytes, {0, table.size, 1, table.step}};
  return remap_in_stretches(target, axis, spec.fill, [&](Size position) { return table.at(position); });
}

}  // namespace

OperatorPointer make_operator(const Target& target, RemapSpec spec) {
  require(!spec.tables.empty() && spec.block_bytes > 0, "there is nothing to remap");
  require(std::has_single_bit(spec.fill.size()) && spec.fill.size() <= 8 && spec.block_bytes % spec.fill.size() == 0,
          "a block is not made of whole elements");
  for (; spec.tables.size() > 1 && changes_nothing(spec.tables.back()); spec.tables.pop_back()) {
    spec.block_bytes = product({spec.block_bytes, spec.tables.back().size});
  }
  if (OperatorPointer stretches = stepping_in_stretches(target, spec)) return stretches;
  return new_operator<Remap>(target, std::move(spec));
}

OperatorPointer remap_in_stretches(const Target& target, const LongAxis& axis, const Table<std::uint8_t>& fill,
                                   const std::function<Size(Size)>& index_at) {
  return in_stretches(target, axis, [&](const Target& alone, Size first, Size end) -> Stretch {
    Sizes indices(end - first);
    Size lowest = axis.input_size - 1, highest = 0;
    for (Size position = first; position < end; ++position) {
      const Size index = indices[position - first] = index_at(position);
      if (index != IndexTable::outside) lowest = std::min(lowest, index), highest = std::max(highest, index);
    }
    for (Size& index : indices) index -= index == IndexTable::outside ? 0 : lowest;
    RemapSpec spec{{}, axis.block * axis.output_element_bytes, fill};
    spec.tables.emplace_back(std::max<Size>(highest - lowest, 0) + 1, std::move(indices));
    return {lowest, new_operator<Remap>(alone, std::move(spec))};
  });
}

}  // namespace armnn_py
