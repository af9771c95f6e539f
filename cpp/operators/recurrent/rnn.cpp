#include "operators/recurrent/rnn.hpp"

#include <cmath>

#include "operators/core/byte_dispatch.hpp"

namespace armnn_py {
namespace {

// The input product takes about this many rows at a time, so that its sums are still in the cache when they are used.
constexpr Size window_rows = 96;
// Recurrent weights of this size come mostly from beyond the first-level cache.
constexpr Size distant_weight_bytes = 96 << 10;

Size padded(Size channels) { return round_up(product({channels}), panel_width); }

// Rows a power of two apart would compete for the same few sets of the cache.
Size spread(Size stride) { return stride % 128 == 0 ? stride + panel_width : stride; }

Size extent(const SequenceStrides& strides, const RnnSpec& layer, Size width) {
  if (product({layer.steps, layer.batch}) == 0) return 0;
  return sum({product({strides.direction, std::ssize(layer.directions) - 1}), product({strides.step, layer.steps - 1}),
              product({strides.row, layer.batch - 1}), width});
}

}  // namespace

Rnn::Rnn(const Target& target, const RnnSpec& spec)
    : gemm_(kernels_for<GemmKernels>(target)),
      row_(kernels_for<RnnRowKernels>(target)),
      gemm_int8_(byte_kernels_for<GemmInt8Kernels>(target)),
      quantizer_(kernels_for<RnnQuantizeKernels>(target)),
      layer_(spec),
      directions_(std::ssize(layer_.directions)),
      gates_(layer_.cell == RnnCell::vanilla ? 1
             : layer_.cell == RnnCell::lstm  ? 4
                                             : 3),
      bias_gates_(gates_ + (layer_.cell == RnnCell::lbr_gru)),
      state_size_(layer_.projection_size ? layer_.projection_size : layer_.hidden_size),
      gate_stride_(padded(layer_.hidden_size)),
      sums_stride_(spread(std::max(product({gates_, gate_stride_}), padded(state_size_)))),
      state_stride_(spread(std::max(gate_stride_, padded(state_size_)))) {
  const Size hidden = layer_.hidden_size;
  require(directions_ <= 2, "there are more than two directions");
  require(std::min({directions_, layer_.batch, layer_.input_size, hidden, state_size_}) > 0, "the layer is empty");
  require(layer_.cell == RnnCell::lstm || !(layer_.projection_size || layer_.has_peephole), "the cell is no LSTM");
  require(!layer_.grid || (!layer_.projection_size && std::max(layer_.input_size, hidden) <= max_int8_depth),
          "the layer does not suit int8");
  require(!layer_.quantizes_state || (layer_.cell == RnnCell::lstm && !layer_.projection_size && !layer_.grid),
          "the layer's state cannot be quantised");
  require(layer_.row_grid == RowGrid::none || (layer_.cell == RnnCell::lstm && !layer_.grid),
          "only a float LSTM rounds its rows");

  const RnnCellKernels& cells = kernels_for<RnnCellKernels>(target);
  const auto add_phase = [&](const char* name, Size first_gate, Size gates, RnnCellKernels::Pass finish) {
    variant = std::string(name) + (layer_.grid ? "_int8" : "");
    phases_.push_back({recurrent_weights, first_gate, gates, state_size_, hidden, finish});
  };
  if (layer_.cell == RnnCell::vanilla) add_phase("vanilla", 0, 1, cells.vanilla);
  if (layer_.cell == RnnCell::lstm) add_phase("lstm", 0, 4, cells.lstm);
  if (layer_.cell == RnnCell::lbr_gru) add_phase("lbr_gru", 0, 3, cells.lbr_gru);
  if (layer_.cell == RnnCell::gru) {
    add_phase("gru", 0, 2, cells.gru_reset);
    add_phase("gru", 2, 1, cells.gru_update);
  }
  if (layer_.projection_size) phases_.push_back({projection, 0, 1, hidden, state_size_, cells.projection});

  declare_buffers();
  share_work(target);

  const Size window = slice_rows_ * window_steps_;
  from_input_ = reserve<float>(product({window, sums_stride_}), pass_threads_);
  from_state_ = reserve<float>(product({slice_rows_, sums_stride_}), pass_threads_);
  states_ = reserve<float>(product({4, slice_rows_, state_stride_}), pass_threads_);
  offsets_ = reserve<Size>(product({2, slice_rows_ + window}), pass_threads_);
  if (looks_ahead_) {
    next_window_ = reserve<float>(product({row_.spare_rows, sums_stride_}), pass_threads_);
    next_inputs_ = reserve<float>(product({row_.spare_rows, layer_.input_size}), pass_threads_);
  }
  if (layer_.grid) {
    int8_tables_ = reserve<float>(3 * sums_stride_, pass_threads_);
    bytes_ = reserve<std::uint8_t>(product({window, std::max(layer_.input_size, hidden)}), pass_threads_);
  }
}

Size Rnn::packed_bytes(Size gates, Size depth, Size channels) const {
  return product({gates, padded(channels), layer_.grid ? round_up(depth, depth_group) : product({depth, 4})});
}

void Rnn::declare_buffers() {
  const Size hidden = layer_.hidden_size;
  const auto floats = [&](Size rows, Size columns) { return product({directions_, rows, columns, 4}); };
  const Size hidden_bytes = floats(layer_.batch, state_size_);
  const Size cell_bytes = layer_.cell == RnnCell::lstm ? floats(layer_.batch, hidden) : 0;

  kept_inputs = 1 << lengths;
  input_bytes.resize(input_count);
  input_bytes[data] = product({extent(layer_.input, layer_, layer_.input_size), 4});
  input_bytes[input_weights] = product({directions_, packed_bytes(gates_, layer_.input_size, hidden)});
  input_bytes[recurrent_weights] = product({directions_, packed_bytes(gates_, state_size_, hidden)});
  input_bytes[projection] = product({directions_, packed_bytes(1, hidden, layer_.projection_size)});
  input_bytes[bias] = floats(bias_gates_, gate_stride_);
  if (layer_.has_peephole) input_bytes[peephole] = floats(3, gate_stride_);
  if (layer_.has_initial_hidden) input_bytes[initial_hidden] = hidden_bytes;
  if (layer_.has_initial_cell) input_bytes[initial_cell] = cell_bytes;
  if (layer_.has_lengths) input_bytes[lengths] = product({layer_.batch, 4});
  if (layer_.grid) {
    input_bytes[weight_scales] = layer_.has_channel_scales ? product({gates_, hidden, 4}) : 4;
    input_bytes[input_compensation] = input_bytes[recurrent_compensation] = floats(gates_, hidden);
  }
  output_bytes = {product({extent(layer_.output, layer_, state_size_), 4}), hidden_bytes};
  if (cell_bytes) output_bytes.push_back(cell_bytes);
}

void Rnn::share_work(const Target& target) {
  // A product takes a cycle for every 32 multiply-adds, unless it has so few rows that it waits for its weights.
  const auto cycles = [&](Size rows, Size depth) {
    return double(std::max<Size>(rows, layer_.grid ? 1 : 3)) * double(depth) * double(gates_ * gate_stride_) / 32;
  };
  const Size batch = layer_.batch;
  const double step_cycles = cycles(batch, state_size_);
  const int threads = threads_for(
      target,
      double(directions_) * (double(layer_.steps) * step_cycles + cycles(layer_.steps * batch, layer_.input_size)) / 4);
  // The threads meet after every phase, and pass the state between their caches.
  const int step_threads = std::min(threads, threads_for(target, 3 * step_cycles / double(phases_.size())));

  // Passes never wait for each other, but each reads all of its direction's weights.
  const Size most_slices = layer_.quantizes_state ? 1 : step_threads > 1 ? ceil_div(batch, 16) : batch;
  const Size slices = std::clamp<Size>(threads / directions_, 1, most_slices);
  const int pass_threads = int(std::min<Size>(threads, directions_ * slices));
  if (pass_threads >= step_threads) {
    pass_threads_ = pass_threads;
    slice_rows_ = ceil_div(batch, slices);
  } else {
    window_threads_ = threads;
    step_threads_ = step_threads;
    slice_rows_ = batch;
  }
  const Size steps = std::max<Size>(layer_.steps, 1);
  looks_ahead_ = slice_rows_ == 1 && step_threads_ == 1 && !layer_.grid && !layer_.has_lengths &&
                 steps >= 2 * row_.spare_rows &&
                 packed_bytes(gates_, state_size_, layer_.hidden_size) >= distant_weight_bytes;
  // Looking ahead, the first window takes the odd steps, so that all later ones have the spare product's rows.
  window_steps_ = looks_ahead_ ? row_.spare_rows + steps % row_.spare_rows
                               : ceil_div(steps, ceil_div(steps, ceil_div(window_rows, slice_rows_)));
}

Failure Rnn::check_values(const Call& call) const {
  for (Size i = 0; i < input_bytes[lengths] / 4; ++i) {
    const Size length = call.input<std::int32_t>(lengths)[i];
    if (length < 0) return "lengths holds a negative value; expected 0 to the number of steps";
    if (length > layer_.steps) return "lengths holds a value beyond the sequence; expected 0 to the number of steps";
  }
  for (Size i = 0; i < input_bytes[weight_scales] / 4; ++i) {
    const float scale = call.input(weight_scales)[i];
    if (!(scale > 0 && std::isfinite(scale))) return "weight_scales holds a value that is not finite and above 0";
  }
  return nullptr;
}

RnnQuantize::RnnQuantize(const Target& target, const RnnQuantizeSpec& spec)
    : kernels_(kernels_for<RnnQuantizeKernels>(target)),
      count_(spec.count),
      grid_(spec.grid),
      is_inverse_(spec.is_inverse) {
  variant = spec.is_inverse ? "dequantize" : "quantize";
  input_bytes = {product({spec.count, spec.is_inverse ? 1 : 4})};
  output_bytes = {product({spec.count, spec.is_inverse ? 4 : 1})};
}

Failure RnnQuantize::run(const Call& call) const {
  if (is_inverse_) {
    kernels_.dequantize(grid_, call.input<std::uint8_t>(0), call.output(0), count_);
  } else {
    kernels_.quantize(grid_, call.input(0), call.output<std::uint8_t>(0), count_);
  }
  return nullptr;
}

}  // namespace armnn_py
