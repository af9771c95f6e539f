#include "operators/products/attention.hpp"

namespace armnn_py {
namespace {

constexpr Size score_rows = 48;
static_assert(score_rows <= Lines::most);

using Strides = std::array<Sizes, Attention::tensor_count>;

Strides strides_of(const AttentionSpec& spec) {
  return {spec.query_strides, spec.key_strides, spec.value_strides, spec.mask_strides, spec.output_strides};
}

Strides over_batch(Strides strides) {
  for (auto& list : strides) {
    require(list.size() >= 2, "a tensor has no matrices");
    list.resize(list.size() - 2);
  }
  return strides;
}

}  // namespace

Attention::Attention(const Target& target, const AttentionSpec& spec)
    : gemm_(kernels_for<GemmKernels>(target)),
      copy_(kernels_for<CopyKernels>(target)),
      along_axis_(kernels_for<AlongAxisKernels>(target)),
      batch_(spec.batch_shape, over_batch(strides_of(spec))),
      depth_(spec.depth),
      keys_(spec.keys),
      features_(spec.features),
      scale_(spec.scale),
      has_mask_(spec.has_mask),
      threads_(threads_for(target, double(product({batch_.count(), spec.queries, spec.keys})) *
                                       double(spec.depth + spec.features) / 16)) {
  require(product({spec.queries, spec.depth, spec.keys, spec.features}) > 0, "the attention is empty");
  variant = "attention";
  const Strides strides = strides_of(spec);
  const Size rows[] = {spec.queries, spec.depth, spec.keys, spec.queries, spec.queries},
             columns[] = {spec.depth, spec.keys, spec.features, spec.keys, spec.features};
  for (int t = 0; t < tensor_count; ++t) {
    row_strides_[t] = strides[t].rbegin()[1];
    column_strides_[t] = columns[t] == 1 ? 1 : strides[t].back();
    if (t == mask && !spec.has_mask) continue;
    const bool packs_by_columns = (t == key || t == value) && (row_strides_[t] == 1 || rows[t] == 1);
    require(column_strides_[t] == 1 || packs_by_columns, "a matrix has no dense axis");
    const Size end =
        sum({batch_.extent(t), product({rows[t] - 1, row_strides_[t]}), product({columns[t] - 1, column_strides_[t]})});
    (t == output ? output_bytes : input_bytes).push_back(product({end, 4}));
  }
  const Size shares = batch_.count() % threads_ == 0 || batch_.count() >= 4 * threads_ ? 1 : threads_;
  blocking_ = {batch_.count(), spec.queries, 1, ceil_div(spec.queries, shares), 1};
  key_panels_ = reserve<float>(product({round_up(spec.keys, panel_width), spec.depth}), threads_);
  value_panels_ = reserve<float>(product({round_up(spec.features, panel_width), spec.keys}), threads_);
  scores_ = reserve<float>(product({score_rows, round_up(spec.keys, panel_width)}), threads_);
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
