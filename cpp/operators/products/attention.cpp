#include "operators/products/attention.hpp"

#include <cmath>
#include <span>
#include <utility>

#include "kernels/attention.hpp"
#include "kernels/convert.hpp"
#include "operators/core/loop_nest.hpp"
#include "operators/products/pack_panels.hpp"

namespace armnn_py {
namespace {

constexpr Size score_rows = AttentionKernels::most_rows;
// Up to so many rows, as in a decoder's step, packing a head would cost more than it saves.
constexpr Size few_rows = 12;
// So many 16-bit keys or values are widened at a time, on their way to being packed.
constexpr Size widened_keys = 64;

enum Tensor { query, key, value, mask, bounds, sinks, output, tensor_count };
using Batch = LoopNest<tensor_count>;
using Strides = std::array<Sizes, tensor_count>;

Strides strides_of(const AttentionSpec& spec) {
  return {spec.query_strides,  spec.key_strides,  spec.value_strides, spec.mask_strides,
          spec.bounds_strides, spec.sink_strides, spec.output_strides};
}

Strides over_batch(Strides strides) {
  for (int t = 0; t < tensor_count; ++t) {
    if (t >= mask && t <= sinks && strides[t].empty()) continue;
    require(strides[t].size() >= 2, "a tensor has no matrices");
    for (const Size stride : strides[t]) product({stride});
    strides[t].resize(strides[t].size() - 2);
  }
  return strides;
}

// The least span that holds these, apart from the empty ones.
KeySpan joined(const KeySpan* spans, Size count) {
  KeySpan all{INT64_MAX, 0};
  for (const KeySpan& own : std::span(spans, count)) {
    if (own.first < own.end) all = {std::min(all.first, own.first), std::max(all.end, own.end)};
  }
  return {std::min(all.first, all.end), all.end};
}

class Attention final : public Operator {
 public:
  Attention(const Target& target, const AttentionSpec& spec)
      : gemm_(kernels_for<GemmKernels>(target)),
        copy_(kernels_for<CopyKernels>(target)),
        convert_(kernels_for<ConvertKernels>(target)),
        kernels_(kernels_for<AttentionKernels>(target)),
        batch_(spec.batch_shape, over_batch(strides_of(spec))),
        depth_(spec.depth),
        keys_(spec.keys),
        features_(spec.features),
        cache_type_(spec.cache_type),
        scale_(spec.scale),
        cap_(spec.cap),
        zero_for_nan_(spec.zero_for_nan),
        zero_if_masked_(spec.zero_if_masked),
        threads_(threads_for(target, double(product({batch_.count(), spec.queries, spec.keys})) *
                                         (double(spec.depth) + double(spec.features)) / 16)) {
    product({spec.keys, spec.depth});
    require(product({spec.queries, spec.features}) > 0, "the attention is empty");
    require(cache_type_ <= ElementType::bfloat16, "keys and values are floats");
    variant = "attention";
    place_tensors(spec);
    // Heads that share their keys and values take turns along the rows, so that those are read once.
    if (!batch_.loops.empty() && batch_.loops.back().strides[key] == 0 && batch_.loops.back().strides[value] == 0) {
      group_ = batch_.take_innermost();
    }
    const Size rows = product({spec.queries, group_.count}), matrices = batch_.count();
    const bool is_even = matrices % threads_ == 0 || matrices >= 4 * threads_;
    const Size share = is_even ? rows : ceil_div(rows, std::min<Size>(threads_, ceil_div(4 * threads_, matrices)));
    blocking_ = {matrices, rows, 1, share, 1};
    packs_ = share > few_rows || row_strides_[key] != 1 || column_strides_[value] != 1;
    const Size packed = packs_ ? keys_ : 0, at_once = std::min(share, score_rows);
    panels_[0] = reserve<float>(product({round_up(packed, panel_width), depth_}), threads_);
    panels_[1] = reserve<float>(product({round_up(features_, panel_width), packed}), threads_);
    scores_ = reserve<float>(product({at_once, pitch()}), threads_);
    rows_ = reserve<float>(product({at_once, std::max(depth_, features_)}), threads_);
    spans_ = reserve<KeySpan>(share, threads_);
    if (packs_ && cache_type_ != ElementType::float32) {
      widened_ = reserve<float>(product({widened_keys, std::max(depth_, features_)}), threads_);
    }
  }

  Failure run(const Call& call) const override {
    parallel_for(threads_, blocking_.tasks(), [&](Size number, int worker) {
      const Blocking::Block block = blocking_.at(number);
      Task task{call, worker, batch_.offsets_at(block.outer), {}};
      KeySpan* const spans = spans_.of(call, worker);
      find_spans(task, block.row, block.rows, spans);
      task.keys = joined(spans, block.rows);
      if (packs_) pack(task, key), pack(task, value);
      for (Size i = 0; i < block.rows; i += score_rows) {
        attend(task, block.row + i, std::min(score_rows, block.rows - i), spans + i);
      }
    });
    return nullptr;
  }

 private:
  struct Task {
    const Call& call;
    int worker;
    Batch::Offsets offsets;
    KeySpan keys;  // all that its rows attend to
  };

  void place_tensors(const AttentionSpec& spec) {
    const Strides strides = strides_of(spec);
    const Size n = spec.queries, cache_bytes = bytes_of(cache_type_);
    const Size rows[] = {n, depth_, keys_, n, n, n, n}, columns[] = {depth_, keys_, features_, keys_, 2, 1, features_};
    const Size bytes[] = {4, cache_bytes, cache_bytes, 4, sizeof(Size), 4, 4};
    for (int t = 0; t < tensor_count; ++t) {
      inputs_[t] = strides[t].empty() ? -1 : int(input_bytes.size());
      if (strides[t].empty()) continue;
      row_strides_[t] = rows[t] == 1 && t == key ? 1 : strides[t].rbegin()[1];
      column_strides_[t] = columns[t] == 1 ? 1 : strides[t].back();
      if (rows[t] == 0 || columns[t] == 0) {
        input_bytes.push_back(0);
        continue;
      }
      const bool packs_by_columns = (t == key || t == value) && (row_strides_[t] == 1 || rows[t] == 1);
      const bool serves_all_keys = (t == key || t == mask) && column_strides_[t] == 0;
      require(column_strides_[t] == 1 || packs_by_columns || serves_all_keys, "a matrix has no dense axis");
      require(bytes[t] != 2 || (t == key ? row_strides_ : column_strides_)[t] == 1, "a 16-bit head is not dense");
      const Size end = sum(
          {batch_.extent(t), product({rows[t] - 1, row_strides_[t]}), product({columns[t] - 1, column_strides_[t]})});
      (t == output ? output_bytes : input_bytes).push_back(product({end, bytes[t]}));
    }
  }

  // Between rows of scores. An odd number of cache lines keeps a column of them from competing for one set.
  Size pitch() const { return (ceil_div(keys_, panel_width) | 1) * panel_width; }

  Size offset_of(const Task& task, Tensor t, Size row) const {
    if (group_.count == 1) return task.offsets[t] + row * row_strides_[t];
    return task.offsets[t] + row / group_.count * row_strides_[t] + row % group_.count * group_.strides[t];
  }

  // Null for an absent input.
  template <class T = float>
  const T* row_of(const Task& task, Tensor t, Size row) const {
    return inputs_[t] < 0 ? nullptr : task.call.input<T>(inputs_[t]) + offset_of(task, t, row);
  }

  void find_spans(const Task& task, Size first_row, Size rows, KeySpan* spans) const {
    std::pair<const Size*, const float*> before;
    for (Size i = 0; i < rows; ++i) {
      const std::pair given{row_of<Size>(task, bounds, first_row + i), row_of(task, mask, first_row + i)};
      spans[i] = std::exchange(before, given) == given && i > 0 ? spans[i - 1] : span_for(given.first, given.second);
    }
  }

  KeySpan span_for(const Size* given, const float* own_mask) const {
    const Size first = given ? std::clamp<Size>(given[0], 0, keys_) : 0;
    const KeySpan span{first, given ? std::clamp(given[1], first, keys_) : keys_};
    if (!own_mask || span.first == span.end) return span;
    const auto is_masked = [](float x) { return x == -INFINITY; };
    if (column_strides_[mask] == 0) return zero_if_masked_ && is_masked(*own_mask) ? KeySpan{} : span;
    const KeySpan seen = kernels_.trim(own_mask, span);
    if (seen.first < seen.end) return seen;
    return zero_if_masked_ && std::all_of(own_mask + span.first, own_mask + span.end, is_masked) ? KeySpan{} : span;
  }

  Head head_of(const Task& task, Tensor t) const {
    const AnyFloats elements{task.call.inputs[t] + task.offsets[t] * bytes_of(cache_type_), cache_type_};
    return t == key ? Head{elements, column_strides_[t], depth_} : Head{elements, row_strides_[t], features_};
  }

  float* panels_of(const Task& task, Tensor t) const { return panels_[t - key].of(task.call, task.worker); }

  void pack(const Task& task, Tensor t) const {
    const auto [elements, step, size] = head_of(task, t);
    const Size total = task.keys.end - task.keys.first, step_bytes = step * bytes_of(cache_type_);
    for (Size done = 0; done < total; done += widened_keys) {
      const Size count = std::min(widened_keys, total - done);
      const std::byte* const data =
          static_cast<const std::byte*>(elements.data) + (task.keys.first + done) * step_bytes;
      StridedMatrix matrix{reinterpret_cast<const float*>(data), t == key ? size : count, row_strides_[t],
                           t == key ? count : size, column_strides_[t]};
      if (cache_type_ != ElementType::float32) {
        float* const widened = widened_.of(task.call, task.worker);
        for (Size i = 0; i < count; ++i) {
          convert_.types[int(cache_type_)].to_floats(data + i * step_bytes, widened + i * size, size);
        }
        matrix.data = widened, (t == key ? matrix.column_stride : matrix.depth_stride) = size;
      }
      for (Size column = 0; column < matrix.columns; column += panel_width) {
        const Size place = t == key ? (done + column) * size : column * total + done * panel_width;
        pack_panel(copy_, matrix, column, panels_of(task, t) + place);
      }
    }
  }

  void add_values(const Task& task, const float* weights, Size rows, KeySpan span, float* results) const {
    if (span.first == span.end) return void(std::fill_n(results, rows * features_, 0.0f));
    if (!packs_) return kernels_.add_values(weights, pitch(), rows, head_of(task, value), span, results);
    gemm_.multiply({.a = weights + span.first,
                    .rows = rows,
                    .row_stride = pitch(),
                    .run_length = span.end - span.first,
                    .panels = panels_of(task, value) + (span.first - task.keys.first) * panel_width,
                    .panel_depth = task.keys.end - task.keys.first,
                    .columns = features_,
                    .output = results,
                    .output_stride = features_});
  }

  void score(const Task& task, Size first_row, Size rows, KeySpan span, float* scores) const {
    float* const queries = rows_.of(task.call, task.worker);
    for (Size i = 0; i < rows; ++i) {
      convert_.scale(row_of(task, query, first_row + i), &scale_, 0, queries + i * depth_, depth_);
    }
    if (!packs_) return kernels_.score(queries, rows, head_of(task, key), span, scores, pitch());
    const Size skipped = (span.first - task.keys.first) / panel_width * panel_width, first = task.keys.first + skipped;
    gemm_.multiply({.a = queries,
                    .rows = rows,
                    .row_stride = depth_,
                    .run_length = depth_,
                    .panels = panels_of(task, key) + skipped * depth_,
                    .columns = span.end - first,
                    .output = scores + first,
                    .output_stride = pitch()});
  }

  void weigh(const Task& task, Size first_row, Size rows, const KeySpan* spans, KeySpan all, float* scores) const {
    const Size step = column_strides_[mask];
    ScoreRow listed[score_rows]{};
    Size count = 0;
    for (Size i = 0; i < rows; ++i, scores += pitch()) {
      const auto [first, end] = spans[i].first < spans[i].end ? spans[i] : KeySpan{all.end, all.end};
      std::fill(scores + all.first, scores + first, 0.0f), std::fill(scores + end, scores + all.end, 0.0f);
      if (first == end) continue;
      const float *const own_mask = row_of(task, mask, first_row + i), *const sink = row_of(task, sinks, first_row + i);
      listed[count++] = {scores + first, end - first, own_mask ? own_mask + first * step : nullptr, step,
                         sink ? *sink : -INFINITY};
    }
    kernels_.weigh(listed, count, cap_);
    // A row of weights shares one divisor, so it is NaN throughout or nowhere.
    for (const ScoreRow& row : std::span(listed, zero_for_nan_ ? count : 0)) {
      if (std::isnan(*row.scores)) std::fill_n(row.scores, row.count, 0.0f);
    }
  }

  void attend(const Task& task, Size first_row, Size rows, const KeySpan* spans) const {
    const KeySpan all = joined(spans, rows);
    float *const scores = scores_.of(task.call, task.worker), *const results = rows_.of(task.call, task.worker);
    if (all.first < all.end)
      score(task, first_row, rows, all, scores), weigh(task, first_row, rows, spans, all, scores);
    add_values(task, scores, rows, all, results);
    // The keys of other rows have a weight of 0. That changes nothing but the sign of a zero, unless a value is not
    // finite; and then the row is summed again, alone.
    for (Size i = 0; i < rows; ++i) {
      float *const own = results + i * features_, *const to =
                                                      task.call.output(0) + offset_of(task, output, first_row + i);
      if (!kernels_.deliver(own, to, features_)) continue;
      add_values(task, scores + i * pitch(), 1, spans[i], own);
      kernels_.deliver(own, to, features_);
    }
  }

  const GemmKernels& gemm_;
  const CopyKernels& copy_;
  const ConvertKernels& convert_;
  const AttentionKernels& kernels_;
  Batch batch_;
  Batch::Loop group_;
  std::array<int, tensor_count> inputs_;
  std::array<Size, tensor_count> row_strides_{}, column_strides_{};
  Size depth_, keys_, features_;
  ElementType cache_type_;
  float scale_, cap_;
  bool zero_for_nan_, zero_if_masked_, packs_;
  int threads_;
  Blocking blocking_;
  Scratch<float> panels_[2], scores_, rows_, widened_;  // `rows_` holds the scaled queries, and then the results
  Scratch<KeySpan> spans_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const AttentionSpec& spec) {
  return new_operator<Attention>(target, spec);
}

}  // namespace armnn_py
