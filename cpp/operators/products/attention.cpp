#include "operators/products/attention.hpp"

#include <cmath>

namespace armnn_py {
namespace {

constexpr Size score_rows = 48;
// So many keys or values stay in the first-level cache between being packed and being read.
constexpr Size streamed_keys = 64;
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
      zero_for_nan_(spec.zero_for_nan),
      threads_(threads_for(target, double(product({batch_.count(), spec.queries, spec.keys})) *
                                       double(spec.depth + spec.features) / 16)) {
  require(product({spec.queries, spec.features}) > 0, "the attention is empty");
  variant = "attention";
  const Strides strides = strides_of(spec);
  const Size rows[] = {spec.queries, spec.depth, spec.keys, spec.queries, spec.queries},
             columns[] = {spec.depth, spec.keys, spec.features, spec.keys, spec.features};
  for (int t = 0; t < tensor_count; ++t) {
    row_strides_[t] = strides[t].rbegin()[1];
    column_strides_[t] = columns[t] == 1 ? 1 : strides[t].back();
    if (t == mask && !spec.has_mask) continue;
    if (rows[t] == 0 || columns[t] == 0) {
      input_bytes.push_back(0);
      continue;
    }
    const bool packs_by_columns = (t == key || t == value) && (row_strides_[t] == 1 || rows[t] == 1);
    const bool serves_all_keys = (t == key || t == mask) && column_strides_[t] == 0;
    require(column_strides_[t] == 1 || packs_by_columns || serves_all_keys, "a matrix has no dense axis");
    const Size end =
        sum({batch_.extent(t), product({rows[t] - 1, row_strides_[t]}), product({columns[t] - 1, column_strides_[t]})});
    (t == output ? output_bytes : input_bytes).push_back(product({end, 4}));
  }
  const Size shares = batch_.count() % threads_ == 0 || batch_.count() >= 4 * threads_ ? 1 : threads_;
  blocking_ = {batch_.count(), spec.queries, 1, ceil_div(spec.queries, shares), 1};
  // Panels that are read only once, as in a decoder's step, are packed a few at a time.
  packed_keys_ = ceil_div(spec.queries, shares) <= score_rows ? std::min(spec.keys, streamed_keys) : spec.keys;
  key_panels_ = reserve<float>(product({round_up(packed_keys_, panel_width), spec.depth}), threads_);
  value_panels_ = reserve<float>(product({round_up(spec.features, panel_width), packed_keys_}), threads_);
  scores_ = reserve<float>(product({score_rows, round_up(spec.keys, panel_width)}), threads_);
}

Failure Attention::run(const Call& call) const {
  parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
    const Blocking::Block block = blocking_.at(task);
    const auto offsets = batch_.offsets_at(block.outer);
    // Packs `count` keys or values. Meanwhile it asks for the next ones, since the hardware does not foresee this
    // order.
    const auto pack = [&](Tensor t, Size first, Size count, float* panels) {
      const Size step = t == key ? column_strides_[t] : row_strides_[t], length = t == key ? depth_ : features_;
      const bool is_dense = (t == key ? row_strides_[t] : column_strides_[t]) == 1;
      const float* const data = call.input(t) + offsets[t];
      const StridedMatrix matrix{data + first * step, t == key ? length : count, row_strides_[t],
                                 t == key ? count : length, column_strides_[t]};
      const Size end = is_dense ? std::min(first + 2 * count, keys_) : 0,
                 share = ceil_div(count * panel_width, matrix.columns);
      for (Size column = 0, next = first + count; column < matrix.columns; column += panel_width) {
        for (const Size last = std::min(next + share, end); next < last; ++next) {
          for (Size i = 0; i < length; i += cache_line / 4) __builtin_prefetch(data + next * step + i, 0, 2);
        }
        pack_panel(copy_, matrix, column, panels + column * matrix.depth);
      }
    };
    const Size pitch = round_up(keys_, panel_width);
    float *keys = key_panels_.of(call, worker), *values = value_panels_.of(call, worker);
    float* scores = scores_.of(call, worker);
    for (Size row = block.row; row < block.row + block.rows; row += score_rows) {
      const Size rows = std::min(score_rows, block.row + block.rows - row);
      const auto start = [&](Tensor t) { return offsets[t] + row * row_strides_[t]; };
      const bool has_mask_rows = has_mask_ && column_strides_[mask] == 1;
      for (Size first = 0; first < keys_; first += packed_keys_) {
        const Size count = std::min(packed_keys_, keys_ - first);
        if (row == block.row) {
          pack(key, first, count, keys);
          float* const end = keys + round_up(count, panel_width) * depth_;
          if (scale_ != 1) std::transform(keys, end, keys, [scale = scale_](float x) { return x * scale; });
        }
        gemm_.multiply({.a = call.input(query) + start(query),
                        .rows = rows,
                        .row_stride = row_strides_[query],
                        .run_length = depth_,
                        .panels = keys,
                        .columns = count,
                        .output = scores + first,
                        .output_stride = pitch,
                        .residual = has_mask_rows ? call.input(mask) + start(mask) + first : nullptr,
                        .residual_stride = row_strides_[mask]});
      }
      for (Size i = 0; has_mask_ && !has_mask_rows && i < rows; ++i) {
        for (Size j = 0; j < keys_; ++j)
          scores[i * pitch + j] += call.input(mask)[start(mask) + i * row_strides_[mask]];
      }
      if (keys_ > 0) along_axis_.softmax({rows, keys_, pitch, 1}, 1, false, scores, scores);
      // A row of weights shares one divisor, so it is NaN throughout or nowhere.
      for (Size i = 0; zero_for_nan_ && keys_ > 0 && i < rows; ++i) {
        if (std::isnan(scores[i * pitch])) std::fill_n(scores + i * pitch, keys_, 0.0f);
      }
      float* const results = call.output(0) + start(output);
      // Without keys, one pass writes the zeros.
      for (Size first = 0; first < std::max<Size>(keys_, 1); first += std::max<Size>(packed_keys_, 1)) {
        const Size count = std::min(packed_keys_, keys_ - first);
        if (row == block.row) pack(value, first, count, values);
        gemm_.multiply({.a = scores + first,
                        .rows = rows,
                        .row_stride = pitch,
                        .run_length = count,
                        .panels = values,
                        .columns = features_,
                        .output = results,
                        .output_stride = row_strides_[output],
                        .bias = first > 0 ? results : nullptr,
                        .bias_stride = first > 0 ? row_strides_[output] : 0});
      }
    }
  });
  return nullptr;
}

}  // namespace armnn_py
