#include "operators/attention.hpp"

namespace armnn_py {
namespace {

constexpr Size score_rows = 48;
static_assert(score_rows <= Lines::most);

Attention::Strides over_batch(Attention::Strides strides) {
  for (auto& list : strides) {
    require(list.size() >= 2, "a tensor has no matrices");
    list.resize(list.size() - 2);
  }
  return strides;
}

}  // namespace

Attention::Attention(const Target& target, const std::vector<Size>& batch_shape, const Strides& strides, Size queries,
                     Size depth, Size keys, Size features, float scale, bool has_mask)
    : gemm_(kernels_for<GemmKernels>(target)),
      copy_(kernels_for<CopyKernels>(target)),
      along_axis_(kernels_for<AlongAxisKernels>(target)),
      batch_(batch_shape, over_batch(strides)),
      depth_(depth),
      keys_(keys),
      features_(features),
      scale_(scale),
      has_mask_(has_mask),
      threads_(threads_for(target, double(product({batch_.count(), queries, keys})) * double(depth + features) / 16)) {
  require(product({queries, depth, keys, features}) > 0, "the attention is empty");
  variant = "attention";
  const Size rows[] = {queries, depth, keys, queries, queries}, columns[] = {depth, keys, features, keys, features};
  for (int t = 0; t < tensor_count; ++t) {
    row_strides_[t] = strides[t].rbegin()[1];
    column_strides_[t] = columns[t] == 1 ? 1 : strides[t].back();
    if (t == mask && !has_mask) continue;
    const bool packs_by_columns = (t == key || t == value) && (row_strides_[t] == 1 || rows[t] == 1);
    require(column_strides_[t] == 1 || packs_by_columns, "a matrix has no dense axis");
    const Size end =
        sum({batch_.extent(t), product({rows[t] - 1, row_strides_[t]}), product({columns[t] - 1, column_strides_[t]})});
    (t == output ? output_bytes : input_bytes).push_back(product({end, 4}));
  }
  const Size shares = batch_.count() % threads_ == 0 || batch_.count() >= 4 * threads_ ? 1 : threads_;
  blocking_ = {batch_.count(), queries, 1, ceil_div(queries, shares), 1};
  key_panels_ = reserve<float>(product({round_up(keys, panel_width), depth}), threads_);
  value_panels_ = reserve<float>(product({round_up(features, panel_width), keys}), threads_);
  scores_ = reserve<float>(product({score_rows, round_up(keys, panel_width)}), threads_);
}

Failure Attention::run(const Call& call) const {
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
    const Blocking::Block block = blocking_.at(task);
    const auto offsets = batch_.offsets_at(block.outer);
    const auto pack = [&](Tensor t, Size depth, Size columns, float* panels) {
      const StridedMatrix matrix{call.input(t) + offsets[t], depth, row_strides_[t], columns, column_strides_[t]};
      for (Size column = 0; column < columns; column += panel_width)
        pack_panel(copy_, matrix, column, panels + column * depth);
      return panels;
    };
    const Size pitch = round_up(keys_, panel_width);
    float* keys = pack(key, depth_, keys_, key_panels_.of(call, worker));
    const float* values = pack(value, keys_, features_, value_panels_.of(call, worker));
    if (scale_ != 1) std::transform(keys, keys + pitch * depth_, keys, [scale = scale_](float x) { return x * scale; });

    float* scores = scores_.of(call, worker);
    for (Size row = block.row; row < block.row + block.rows; row += score_rows) {
      const Size rows = std::min(score_rows, block.row + block.rows - row);
      const auto start = [&](Tensor t) { return offsets[t] + row * row_strides_[t]; };
      gemm_.multiply({.a = call.input(query) + start(query),
                      .rows = rows,
                      .row_stride = row_strides_[query],
                      .run_length = depth_,
                      .panels = keys,
                      .columns = keys_,
                      .output = scores,
                      .output_stride = pitch,
                      .residual = has_mask_ ? call.input(mask) + start(mask) : nullptr,
                      .residual_stride = row_strides_[mask]});
      along_axis_.softmax({rows, keys_, pitch, 1}, 1, false, scores, scores);
      gemm_.multiply({.a = scores,
                      .rows = rows,
                      .row_stride = pitch,
                      .run_length = keys_,
                      .panels = values,
                      .columns = features_,
                      .output = call.output(0) + start(output),
                      .output_stride = row_strides_[output]});
    }
  });
  return nullptr;
}

}  // namespace armnn_py
