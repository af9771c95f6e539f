#include "operators/rnn.hpp"

#include <cmath>
#include <cstring>

namespace armnn_py {
namespace {

// The input product takes about this many rows at a time, which bounds the scratch of a long sequence.
constexpr Size window_rows = 480;
constexpr Size backward_columns = 128;

Size padded(Size channels) { return round_up(channels, panel_width); }

// Rows a power of two apart would compete for the same few sets of the cache.
Size spread(Size stride) { return stride % 128 == 0 ? stride + panel_width : stride; }

Size extent(const SequenceStrides& strides, const RnnLayer& layer, Size width) {
  if (layer.steps == 0) return 0;
  return sum({product({strides.direction, std::ssize(layer.directions) - 1}), product({strides.step, layer.steps - 1}),
              product({strides.row, layer.batch - 1}), width});
}

}  // namespace

// One direction's walk through time, for a slice of the batch.
class Rnn::Pass {
 public:
  Pass(const Rnn& rnn, const Call& call, Size direction, Size first_row, int worker)
      : rnn_(rnn),
        layer_(rnn.layer_),
        call_(call),
        direction_(direction),
        first_row_(first_row),
        rows_(std::min(rnn.slice_rows_, layer_.batch - first_row)),
        lengths_(layer_.has_lengths ? call.input<std::int32_t>(lengths) + first_row : nullptr),
        bias_(call.input(bias) + direction * rnn.bias_gates_ * rnn.gate_stride_),
        from_input_(rnn.from_input_.of(call, worker)),
        from_state_(rnn.from_state_.of(call, worker)),
        hidden_(rnn.states_.of(call, worker)),
        next_(hidden_ + rows_ * rnn.state_stride_),
        middle_(next_ + rows_ * rnn.state_stride_),
        cell_(middle_ + rows_ * rnn.state_stride_),
        state_offsets_(rnn.offsets_.of(call, worker)),
        output_offsets_(state_offsets_ + rows_),
        window_offsets_(output_offsets_ + rows_),
        byte_offsets_(window_offsets_ + rows_ * rnn.window_steps_),
        bytes_(rnn.bytes_.of(call, worker)),
        int8_tables_(rnn.int8_tables_.of(call, worker)) {}

  void run() {
    if (layer_.grid) fill_int8_tables();
    load_state(layer_.has_initial_hidden, initial_hidden, hidden_, rnn_.state_size_);
    if (layer_.cell == RnnCell::lstm) load_state(layer_.has_initial_cell, initial_cell, cell_, layer_.hidden_size);
    if (layer_.grid) rnn_.quantizer_.snap(*layer_.grid, hidden_, rows_ * rnn_.state_stride_);

    for (Size start = 0; start < layer_.steps; start += rnn_.window_steps_) {
      const Size end = std::min(start + rnn_.window_steps_, layer_.steps);
      multiply_window(start, end);
      const float* from_input = from_input_;
      for (Size step = start; step < end; ++step) from_input += advance(step, from_input) * rnn_.sums_stride_;
    }

    store_state(hidden_, final_hidden, rnn_.state_size_);
    if (layer_.cell == RnnCell::lstm) store_state(cell_, final_cell, layer_.hidden_size);
  }

 private:
  // The rows that a product reads: floats, or for int8 weights their bytes, which `rows_of` has put in `bytes_`.
  struct Rows {
    const float* values;
    const Size* offsets;
    Size count, depth;
  };

  Size time_of(Size step) const { return layer_.directions[direction_].is_reversed ? layer_.steps - 1 - step : step; }
  bool is_active(Size row, Size time) const { return !lengths_ || time < lengths_[row]; }
  Size offset_in(const SequenceStrides& strides, Size time, Size row) const {
    return direction_ * strides.direction + time * strides.step + (first_row_ + row) * strides.row;
  }

  void load_state(bool is_given, Input input, float* state, Size size) const {
    std::fill_n(state, rows_ * rnn_.state_stride_, 0.0f);
    if (!is_given) return;
    const float* given = call_.input(input) + (direction_ * layer_.batch + first_row_) * size;
    for (Size row = 0; row < rows_; ++row) std::copy_n(given + row * size, size, state + row * rnn_.state_stride_);
  }

  void store_state(const float* state, Output output, Size size) const {
    float* target = call_.output(output) + (direction_ * layer_.batch + first_row_) * size;
    for (Size row = 0; row < rows_; ++row) std::copy_n(state + row * rnn_.state_stride_, size, target + row * size);
  }

  // Three rows of sums: what turns integers into floats, and what takes the shift out of each of the two products.
  void fill_int8_tables() const {
    const Size gates = rnn_.gates_, hidden = layer_.hidden_size, stride = rnn_.sums_stride_;
    const auto [scale, shift] = *layer_.grid;
    const auto compensation = [&](Input input, Size i) {
      // It follows the int8 weights, which may lie at any address.
      float value;
      std::memcpy(&value, call_.inputs[input] + (direction_ * gates * hidden + i) * 4, 4);
      return value;
    };
    std::fill_n(int8_tables_, 3 * stride, 0.0f);
    for (Size gate = 0; gate < gates; ++gate) {
      float* column = int8_tables_ + gate * rnn_.gate_stride_;
      for (Size i = gate * hidden; i < (gate + 1) * hidden; ++i, ++column) {
        column[0] = 1 / (scale * call_.input(weight_scales)[layer_.has_channel_scales ? i : 0]);
        column[stride] = -shift * compensation(input_compensation, i);
        column[2 * stride] = -shift * compensation(recurrent_compensation, i);
      }
    }
  }

  Rows rows_of(const float* values, const Size* offsets, Size count, Size depth) const {
    if (!layer_.grid) return {values, offsets, count, depth};
    for (Size row = 0; row < count; ++row) {
      byte_offsets_[row] = row * depth;
      rnn_.quantizer_.quantize(*layer_.grid, values + offsets[row], bytes_ + row * depth, depth);
    }
    return {nullptr, byte_offsets_, count, depth};
  }

  // Fills whole panels of columns in `sums`.
  void multiply(const Rows& rows, Input weights, Size column, Size columns, float* sums, bool backwards) const {
    const Size stride = rnn_.sums_stride_;
    const std::byte* panels = call_.inputs[weights] + direction_ * (rnn_.input_bytes[weights] / rnn_.directions_);
    const float* start = weights == input_weights ? bias_ + column : nullptr;
    if (!layer_.grid) {
      // The product itself only goes forwards, so it is given a few panels at a time.
      const Size chunks = backwards ? ceil_div(columns, backward_columns) : 1;
      for (Size chunk = chunks - 1, end = column + columns; chunk >= 0; end = column + chunk-- * backward_columns) {
        const Size first = column + chunk * backward_columns;
        rnn_.gemm_.multiply({.a = rows.values,
                             .rows = rows.count,
                             .run_length = rows.depth,
                             .row_offsets = rows.offsets,
                             .panels = reinterpret_cast<const float*>(panels) + first * rows.depth,
                             .columns = end - first,
                             .output = sums + first,
                             .output_stride = stride,
                             .bias = start});
      }
      return;
    }
    std::int32_t* integers = reinterpret_cast<std::int32_t*>(sums + column);
    rnn_.gemm_int8_.multiply(
        {.a = bytes_,
         .row_offsets = rows.offsets,
         .rows = rows.count,
         .depth = rows.depth,
         .panels = reinterpret_cast<const std::int8_t*>(panels) + column * round_up(rows.depth, depth_group),
         .columns = columns,
         .output = integers,
         .output_stride = stride});
    const float* factors = int8_tables_ + column;
    const float* offsets = factors + (weights == input_weights ? stride : 2 * stride);
    for (Size row = 0; row < rows.count; ++row) {
      rnn_.quantizer_.scale_sums(integers + row * stride, offsets, factors, start, sums + column + row * stride,
                                 columns);
    }
  }

  // Gives each thread the same channels of every gate, and then calls done(first channel, channels) on that thread.
  template <class Done>
  void multiply_gates(int threads, const Rows& rows, const Phase& phase, float* sums, bool backwards, Done done) const {
    const Size stride = rnn_.gate_stride_, width = padded(phase.channels);
    if (threads == 1) {
      multiply(rows, phase.weights, phase.first_gate * stride, phase.gates * width, sums, backwards);
      return done(0, phase.channels);
    }
    const Size panels = width / panel_width, shares = std::min<Size>(threads, panels);
    parallel_for(threads, shares, [&](Size share, int) {
      const Size begin = panels * share / shares * panel_width, end = panels * (share + 1) / shares * panel_width;
      for (Size turn = 0; turn < phase.gates; ++turn) {
        const Size gate = phase.first_gate + (backwards ? phase.gates - 1 - turn : turn);
        multiply(rows, phase.weights, gate * stride + begin, end - begin, sums, backwards);
      }
      done(begin, std::min(end, phase.channels) - begin);
    });
  }

  // Leaves a row of `from_input_` for each sequence that is active in each step, in the order of their use.
  void multiply_window(Size start, Size end) const {
    Size count = 0;
    for (Size step = start; step < end; ++step) {
      const Size time = time_of(step);
      for (Size row = 0; row < rows_; ++row) {
        if (is_active(row, time)) window_offsets_[count++] = offset_in(layer_.input, time, row);
      }
    }
    if (count == 0) return;
    const Phase all_gates{input_weights, 0, rnn_.gates_, layer_.input_size, layer_.hidden_size, nullptr};
    const Rows rows = rows_of(call_.input(data), window_offsets_, count, all_gates.depth);
    multiply_gates(rnn_.window_threads_, rows, all_gates, from_input_, false, [](Size, Size) {});
  }

  // Takes one step, and returns how many sequences were active in it.
  Size advance(Size step, const float* from_input) {
    const Size time = time_of(step);
    Size count = 0;
    for (Size row = 0; row < rows_; ++row) {
      const Size state = row * rnn_.state_stride_, output = offset_in(layer_.output, time, row);
      if (is_active(row, time)) {
        state_offsets_[count] = state;
        output_offsets_[count++] = output;
      } else {
        std::copy_n(hidden_ + state, rnn_.state_size_, next_ + state);
        std::fill_n(call_.output(sequence) + output, rnn_.state_size_, 0.0f);
      }
    }
    if (count > 0) {
      const float* source = hidden_;
      for (const Phase& phase : rnn_.phases_) {
        float* result = &phase == &rnn_.phases_.back() ? next_ : middle_;
        // Every other step starts with the weights that the last one ended on, since they are still in the cache.
        multiply_gates(rnn_.step_threads_, rows_of(source, state_offsets_, count, phase.depth), phase, from_state_,
                       step % 2 == 1,
                       [&](Size first, Size channels) { finish(phase, count, first, channels, from_input, result); });
        source = result;
      }
    }
    std::swap(hidden_, next_);
    return count;
  }

  void finish(const Phase& phase, Size rows, Size first, Size channels, const float* from_input, float* result) const {
    const Size stride = rnn_.gate_stride_;
    const float* extra = layer_.has_peephole               ? call_.input(peephole) + direction_ * 3 * stride + first
                         : layer_.cell == RnnCell::lbr_gru ? bias_ + 3 * stride + first
                                                           : nullptr;
    phase.finish({.functions = &layer_.directions[direction_].functions,
                  .rows = rows,
                  .channels = channels,
                  .from_input = from_input + first,
                  .from_state = from_state_ + first,
                  .sums_stride = rnn_.sums_stride_,
                  .gate_stride = stride,
                  .extra = extra,
                  .state_offsets = state_offsets_,
                  .hidden = hidden_ + first,
                  .cell = cell_ + first,
                  .result = result + first});
    if (result != next_) return;
    for (Size row = 0; row < rows; ++row) {
      float* values = next_ + state_offsets_[row] + first;
      if (layer_.grid) rnn_.quantizer_.snap(*layer_.grid, values, channels);
      std::copy_n(values, channels, call_.output(sequence) + output_offsets_[row] + first);
    }
  }

  const Rnn& rnn_;
  const RnnLayer& layer_;
  const Call& call_;
  const Size direction_, first_row_, rows_;
  const std::int32_t* const lengths_;
  const float* const bias_;

  float *const from_input_, *const from_state_;
  // `middle_` is what the first of two phases hands to the second.
  float *hidden_, *next_, *const middle_, *const cell_;
  // The first two list the rows that are active in this step.
  Size *const state_offsets_, *const output_offsets_, *const window_offsets_, *const byte_offsets_;
  std::uint8_t* const bytes_;
  float* const int8_tables_;
};

Rnn::Rnn(const Target& target, RnnLayer layer)
    : gemm_(kernels_for<GemmKernels>(target)),
      gemm_int8_(kernels_for<GemmInt8Kernels>(target)),
      quantizer_(kernels_for<RnnQuantizeKernels>(target)),
      layer_(std::move(layer)),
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
  require(std::min({directions_, layer_.batch, layer_.input_size, hidden, state_size_}) > 0, "the layer is empty");
  require(layer_.cell == RnnCell::lstm || !(layer_.projection_size || layer_.has_peephole), "the cell is no LSTM");
  require(!layer_.grid || (!layer_.projection_size && std::max(layer_.input_size, hidden) <= max_int8_depth),
          "the layer does not suit int8");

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
  const Size slices = std::clamp<Size>(threads / directions_, 1, step_threads > 1 ? ceil_div(batch, 16) : batch);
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
  window_steps_ = ceil_div(steps, ceil_div(steps, ceil_div(window_rows, slice_rows_)));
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

Failure Rnn::run(const Call& call) const {
  if (const Failure failure = check_values(call)) return failure;
  parallel_for(pass_threads_, directions_ * ceil_div(layer_.batch, slice_rows_), [&](Size task, int worker) {
    Pass(*this, call, task % directions_, task / directions_ * slice_rows_, worker).run();
  });
  return nullptr;
}

RnnQuantize::RnnQuantize(const Target& target, Size count, ByteGrid grid, bool is_inverse)
    : kernels_(kernels_for<RnnQuantizeKernels>(target)), count_(count), grid_(grid), is_inverse_(is_inverse) {
  variant = is_inverse ? "dequantize" : "quantize";
  input_bytes = {product({count, is_inverse ? 1 : 4})};
  output_bytes = {product({count, is_inverse ? 4 : 1})};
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
