#include <cmath>
#include <cstring>

#include "operators/recurrent/rnn.hpp"

namespace armnn_py {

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
        next_window_(rnn.next_window_.of(call, worker)),
        next_inputs_(rnn.next_inputs_.of(call, worker)),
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

    for (Size start = 0, end; start < layer_.steps; start = end) {
      const bool is_begun = rnn_.looks_ahead_ && start > 0;
      end = std::min(start + (is_begun ? rnn_.row_.spare_rows : rnn_.window_steps_), layer_.steps);
      if (is_begun) std::swap(from_input_, next_window_);
      multiply_window(start, end);
      if (rnn_.looks_ahead_) begin_window(end);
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

  const std::byte* weights_of(Input weights) const {
    return call_.inputs[weights] + (direction_ ? rnn_.input_bytes[weights] / 2 : 0);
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
    const std::byte* panels = weights_of(weights);
    const float* start = weights == input_weights ? bias_ + column : nullptr;
    if (!layer_.grid) {
      const float* first = reinterpret_cast<const float*>(panels) + column * rows.depth;
      if (rows.count == 1 && !start) {
        return rnn_.row_.multiply({rows.values + *rows.offsets, rows.depth, first, columns, sums + column, backwards},
                                  spare_);
      }
      return rnn_.gemm_.multiply({.a = rows.values,
                                  .rows = rows.count,
                                  .run_length = rows.depth,
                                  .row_offsets = rows.offsets,
                                  .panels = first,
                                  .columns = columns,
                                  .output = sums + column,
                                  .output_stride = stride,
                                  .bias = start,
                                  .backwards = backwards});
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
    const Size stride = rnn_.gate_stride_, width = round_up(phase.channels, panel_width);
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
    const Size done = spare_.column / panel_width * panel_width;
    if (done == 0) return multiply_gates(rnn_.window_threads_, rows, all_gates, from_input_, false, [](Size, Size) {});
    multiply(rows, input_weights, done, spare_.columns - done, from_input_, false);
  }

  // Hands the input product of the window at `start` to the steps before it.
  void begin_window(Size start) {
    spare_ = {};
    if (start == layer_.steps) return;
    const Size rows = rnn_.row_.spare_rows, depth = layer_.input_size;
    for (Size row = 0; row < rows; ++row) {
      const float* input = call_.input(data) + offset_in(layer_.input, time_of(start + row), 0);
      for (Size k = 0; k < depth; ++k) next_inputs_[k * rows + row] = input[k];
    }
    spare_ = {.transposed_rows = next_inputs_,
              .depth = depth,
              .panels = reinterpret_cast<const float*>(weights_of(input_weights)),
              .columns = rnn_.gates_ * rnn_.gate_stride_,
              .bias = bias_,
              .output = next_window_,
              .output_stride = rnn_.sums_stride_};
  }

  // The state of the active rows, on the grid of bytes that spans it and 0. A state that no grid spans stays as it is.
  const float* quantized_state(Size count) const {
    float low = 0, high = 0;
    for (Size row = 0; row < count; ++row) {
      const float* state = hidden_ + state_offsets_[row];
      for (Size i = 0; i < rnn_.state_size_; ++i) {
        if (std::isnan(state[i])) return hidden_;
        low = std::min(low, state[i]);
        high = std::max(high, state[i]);
      }
    }
    const float scale = 255 / (high - low);
    if (!std::isnormal(scale)) return hidden_;
    const ByteGrid grid{scale, std::nearbyint(-low * scale)};
    for (Size row = 0; row < count; ++row) {
      std::copy_n(hidden_ + state_offsets_[row], rnn_.state_size_, middle_ + state_offsets_[row]);
      rnn_.quantizer_.snap(grid, middle_ + state_offsets_[row], rnn_.state_size_);
    }
    return middle_;
  }

  // Rounds each active row to its own grid, into `middle_`. A row that no grid spans stays as it is.
  const float* on_row_grids(const float* source, Size count, Size size) const {
    for (Size row = 0; row < count; ++row) {
      const Size start = state_offsets_[row];
      rnn_.quantizer_.snap_to_own_grid(layer_.row_grid == RowGrid::symmetric, source + start, middle_ + start, size);
    }
    return middle_;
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
      const float* source = layer_.quantizes_state ? quantized_state(count) : hidden_;
      for (const Phase& phase : rnn_.phases_) {
        float* result = &phase == &rnn_.phases_.back() ? next_ : middle_;
        const auto done = [&](Size first, Size channels) { finish(phase, count, first, channels, from_input, result); };
        if (step == 0 && source == hidden_ && !layer_.has_initial_hidden && !layer_.grid) {
          // A state of zeros needs no product.
          std::fill_n(from_state_, count * rnn_.sums_stride_, 0.0f);
          done(0, phase.channels);
        } else {
          if (layer_.row_grid != RowGrid::none) source = on_row_grids(source, count, phase.depth);
          // Every other step starts with the weights that the last one ended on, since they are still in the cache.
          const Rows rows = rows_of(source, state_offsets_, count, phase.depth);
          multiply_gates(rnn_.step_threads_, rows, phase, from_state_, step % 2 == 1, done);
        }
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
  const RnnSpec& layer_;
  const Call& call_;
  const Size direction_, first_row_, rows_;
  const std::int32_t* const lengths_;
  const float* const bias_;

  float *from_input_, *next_window_, *const next_inputs_, *const from_state_;
  // `middle_` is what the first of two phases hands to the second, or the quantised state.
  float *hidden_, *next_, *const middle_, *const cell_;
  // The first two list the rows that are active in this step.
  Size *const state_offsets_, *const output_offsets_, *const window_offsets_, *const byte_offsets_;
  std::uint8_t* const bytes_;
  float* const int8_tables_;
  // It has no columns, and so never changes, unless the pass looks ahead on its one thread.
  mutable SpareProduct spare_{};
};

Failure Rnn::run(const Call& call) const {
  if (const Failure failure = check_values(call)) return failure;
  parallel_for(pass_threads_, directions_ * ceil_div(layer_.batch, slice_rows_), [&](Size task, int worker) {
    Pass(*this, call, task % directions_, task / directions_ * slice_rows_, worker).run();
  });
  return nullptr;
}

}  // namespace armnn_py
