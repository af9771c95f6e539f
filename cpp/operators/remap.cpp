#include "operators/remap.hpp"

#include <cstring>

namespace armnn_py {

Remap::Remap(const Target& target, std::vector<IndexTable> tables, Size block_bytes, const std::string& fill)
    : kernels_(kernels_for<CopyKernels>(target)), tables_(std::move(tables)), block_bytes_(block_bytes) {
  require(!tables_.empty() && block_bytes > 0 && !fill.empty(), "there is nothing to remap");
  input_bytes = output_bytes = {block_bytes};
  for (const IndexTable& table : tables_) {
    input_bytes[0] = product({input_bytes[0], table.input_size});
    output_bytes[0] = product({output_bytes[0], table.size()});
  }
  const IndexTable& last = tables_.back();
  rows_ = output_bytes[0] / (last.size() * block_bytes);
  threads_ = threads_for(target, double(output_bytes[0]) / 12);
  while (fill_.size() < 1024) fill_ += fill;

  const bool runs_are_short = last.size() * block_bytes < std::ssize(last.runs) * 512;
  const bool all_inside = std::ranges::count(last.indices, IndexTable::outside) == 0;
  if (runs_are_short && all_inside && block_bytes % 4 == 0 && last.input_size * block_bytes <= INT32_MAX &&
      fill.size() >= 4) {
    for (Size index : last.indices) gather_offsets_.push_back(std::int32_t(index * block_bytes / 4));
  }
  variant = gather_offsets_.empty() ? "runs" : "gather";
}

Size Remap::input_row(Size output_row) const {
  Size row = 0, stride = 1;
  for (auto table = tables_.rbegin() + 1; table != tables_.rend(); ++table) {
    const Size index = table->indices[output_row % table->size()];
    if (index == IndexTable::outside) return index;
    row += index * stride;
    stride *= table->input_size;
    output_row /= table->size();
  }
  return row;
}

void Remap::write_fill(std::byte* output, Size bytes) const {
  for (Size done = 0; done < bytes; done += std::ssize(fill_)) {
    std::memcpy(output + done, fill_.data(), std::min(std::ssize(fill_), bytes - done));
  }
}

void Remap::write_row(const std::byte* input, std::byte* output) const {
  if (!gather_offsets_.empty()) {
    return kernels_.gather(reinterpret_cast<const float*>(input), gather_offsets_.data(), std::ssize(gather_offsets_),
                           block_bytes_ / 4, reinterpret_cast<float*>(output));
  }
  for (const auto [position, index, length] : tables_.back().runs) {
    if (index == IndexTable::outside) {
      write_fill(output + position * block_bytes_, length * block_bytes_);
    } else {
      std::memcpy(output + position * block_bytes_, input + index * block_bytes_, length * block_bytes_);
    }
  }
}

Failure Remap::run(const Call& call) const {
  const Size input_row_bytes = tables_.back().input_size * block_bytes_;
  const Size row_bytes = tables_.back().size() * block_bytes_, task_rows = ceil_div(32 * 1024, row_bytes);
  parallel_for(threads_, ceil_div(rows_, task_rows), [&](Size task, int) {
    for (Size row = task * task_rows; row < std::min(rows_, (task + 1) * task_rows); ++row) {
      std::byte* output = call.outputs[0] + row * row_bytes;
      const Size source = input_row(row);
      if (source == IndexTable::outside) {
        write_fill(output, row_bytes);
      } else {
        write_row(call.inputs[0] + source * input_row_bytes, output);
      }
    }
  });
  return nullptr;
}

}  // namespace armnn_py
