#include "operators/recurrent/quantized_lstm.hpp"

#include <utility>

#include "operators/core/byte_dispatch.hpp"
#include "operators/core/table_limit.hpp"

namespace armnn_py {
namespace {

Size packed_bytes(Size depth, Size columns) {
  return product({round_up(depth, depth_group), round_up(columns, panel_width)});
}

// Between signed bytes and unsigned ones that are 128 higher.
void flip(const std::uint8_t* from, Size count, std::uint8_t* to) {
  std::transform(from, from + count, to, [](std::uint8_t byte) { return byte ^ 0x80; });
}

}  // namespace

QuantizedLstm::QuantizedLstm(const Target& target, const QuantizedLstmSpec& spec)
    : gemm_(byte_kernels_for<GemmInt8Kernels>(target)),
      kernels_(kernels_for<QuantizedLstmKernels>(target)),
      layer_(spec),
      columns_(product({std::ssize(layer_.gates), layer_.units})) {
  const Size units = layer_.units, state = layer_.state_size, width = layer_.input_size;
  const Size widest = std::max({units, state, width});
  require(layer_.gates.size() == 3 || layer_.gates.size() == 4, "an LSTM has 3 or 4 gates");
  require(std::min({units, state, width}) > 0 && widest <= max_int8_depth, "the layer is empty or too wide");
  require(layer_.projection || state == units, "without a projection, the state has a value for each unit");
  require(layer_.cell_fraction_bits >= 0 && layer_.cell_fraction_bits <= 15, "the cell's scale is out of range");
  bool has_peephole = false, has_norm = false;
  for (const QuantizedGate& gate : layer_.gates) {
    has_peephole |= gate.from_cell.has_value(), has_norm |= gate.from_norm.has_value();
  }
  for (const int offset : {layer_.input_offset, layer_.state_offset, layer_.hidden.offset}) check_steps(offset);

  variant = "lstm_int8";
  const Size rows = product({layer_.steps, layer_.batch}), table_bytes = 2 << 16;
  output_bytes = {product({rows, state}), product({layer_.batch, state}), product({layer_.batch, units, 2})};
  input_bytes = {product({rows, width}),
                 packed_bytes(width, columns_),
                 packed_bytes(state, columns_),
                 4 * columns_,
                 output_bytes[1],
                 output_bytes[2],
                 has_peephole ? 2 * (columns_ - units) : 0,
                 has_norm ? 2 * columns_ : 0,
                 layer_.projection ? packed_bytes(units, state) : 0,
                 layer_.projection ? 4 * state : 0,
                 table_bytes,
                 table_bytes,
                 table_bytes};

  const double cycles = double(rows) * double(columns_) * (8 + double(width + state) / 16);
  threads_ = int(std::clamp<Size>(layer_.batch, 1, threads_for(target, cycles)));
  input_offsets_ = reserve<std::int32_t>(columns_);
  state_offsets_ = reserve<std::int32_t>(columns_);
  projection_offsets_ = reserve<std::int32_t>(state);
  ones_ = reserve<std::uint8_t>(widest);
  inputs_ = reserve<std::uint8_t>(window * width, threads_);
  state_ = reserve<std::uint8_t>(state, threads_);
  hidden_ = reserve<std::uint8_t>(units, threads_);
  input_sums_ = reserve<std::int32_t>(window * columns_, threads_);
  sums_ = reserve<std::int32_t>(std::max(columns_, state), threads_);
  gates_ = reserve<std::int16_t>(columns_, threads_);
}

void QuantizedLstm::multiply(const std::uint8_t* rows, Size count, Size depth, const std::int8_t* weights, Size columns,
                             std::int32_t* sums) const {
  Size row_offsets[window];
  for (Size row = 0; row < count; ++row) row_offsets[row] = row * depth;
  gemm_.multiply({rows, row_offsets, count, depth, weights, columns, sums, columns});
}

void QuantizedLstm::find_offsets(const Call& call) const {
  const auto find = [&](Input weights, Size depth, Size columns, int offset, std::int32_t* offsets) {
    std::fill_n(ones_.of(call), depth, 1);
    multiply(ones_.of(call), 1, depth, call.input<std::int8_t>(weights), columns, offsets);
    for (Size i = 0; i < columns; ++i) offsets[i] = std::int32_t(-(Size(offset) + 128) * offsets[i]);
  };
  const auto add = [](const std::int32_t* bias, Size count, std::int32_t* offsets) {
    for (Size i = 0; i < count; ++i) offsets[i] = std::int32_t(Size(offsets[i]) + bias[i]);
  };
  find(input_weights, layer_.input_size, columns_, layer_.input_offset, input_offsets_.of(call));
  find(recurrent_weights, layer_.state_size, columns_, layer_.state_offset, state_offsets_.of(call));
  // A gate that is normalised takes its bias after that.
  if (!layer_.gates[0].from_norm) add(call.input<std::int32_t>(bias), columns_, input_offsets_.of(call));
  if (layer_.projection) {
    find(projection_weights, layer_.units, layer_.state_size, layer_.hidden.offset, projection_offsets_.of(call));
    add(call.input<std::int32_t>(projection_bias), layer_.state_size, projection_offsets_.of(call));
  }
}

void QuantizedLstm::step(const Call& call, const std::int32_t* input_sums, std::int16_t* cell, int worker) const {
  const Size units = layer_.units, last = std::ssize(layer_.gates) - 1;
  const LstmTables tables{call.input<std::int16_t>(sigmoid_table), call.input<std::int16_t>(tanh_table),
                          call.input<std::int16_t>(cell_tanh_table)};
  std::uint8_t* state = state_.of(call, worker);
  std::int32_t* sums = sums_.of(call, worker);
  multiply(state, 1, layer_.state_size, call.input<std::int8_t>(recurrent_weights), columns_, sums);

  const auto open = [&](Size index) {
    const QuantizedGate& gate = layer_.gates[index];
    const Size start = index * units;
    std::int16_t* values = gates_.of(call, worker) + start;
    std::fill_n(values, units, 0);
    kernels_.add_sums(input_sums + start, input_offsets_.of(call) + start, gate.from_input, values, units);
    kernels_.add_sums(sums + start, state_offsets_.of(call) + start, gate.from_state, values, units);
    if (gate.from_cell) {
      // The candidate has none.
      const std::int16_t* weights = call.input<std::int16_t>(peephole) + std::min(index, last - 1) * units;
      kernels_.add_peephole(weights, cell, *gate.from_cell, values, units);
    }
    if (gate.from_norm) {
      kernels_.normalize(call.input<std::int16_t>(norm_weights) + start, call.input<std::int32_t>(bias) + start,
                         *gate.from_norm, gate.flat_variance, values, units);
    }
    return values;
  };
  kernels_.update_cell(tables, last == 3 ? open(0) : nullptr, open(last - 2), open(last - 1), layer_.cell_fraction_bits,
                       layer_.cell_low, layer_.cell_high, cell, units);
  std::uint8_t* hidden = layer_.projection ? hidden_.of(call, worker) : state;
  kernels_.emit(tables, open(last), cell, layer_.hidden, hidden, units);
  if (layer_.projection) {
    multiply(hidden, 1, units, call.input<std::int8_t>(projection_weights), layer_.state_size, sums);
    kernels_.project(sums, projection_offsets_.of(call), *layer_.projection, state, layer_.state_size);
  }
}

void QuantizedLstm::run_sample(const Call& call, Size sample, int worker) const {
  const Size width = layer_.input_size, size = layer_.state_size;
  const auto row = [&](Size time) {
    return layer_.batch_major ? sample * layer_.steps + time : time * layer_.batch + sample;
  };
  std::uint8_t *inputs = inputs_.of(call, worker), *state = state_.of(call, worker);
  std::int32_t* input_sums = input_sums_.of(call, worker);
  std::int16_t* cell = call.output<std::int16_t>(2) + sample * layer_.units;
  flip(call.input<std::uint8_t>(initial_state) + sample * size, size, state);
  std::copy_n(call.input<std::int16_t>(initial_cell) + sample * layer_.units, layer_.units, cell);
  for (Size first = 0; first < layer_.steps; first += window) {
    const Size count = std::min(window, layer_.steps - first);
    for (Size i = 0; i < count; ++i) {
      flip(call.input<std::uint8_t>(data) + row(first + i) * width, width, inputs + i * width);
    }
    multiply(inputs, count, width, call.input<std::int8_t>(input_weights), columns_, input_sums);
    for (Size i = 0; i < count; ++i) {
      step(call, input_sums + i * columns_, cell, worker);
      flip(state, size, call.output<std::uint8_t>(0) + row(first + i) * size);
    }
  }
  flip(state, size, call.output<std::uint8_t>(1) + sample * size);
}

Failure QuantizedLstm::run(const Call& call) const {
  find_offsets(call);
  parallel_for(threads_, layer_.batch, [&](Size sample, int worker) { run_sample(call, sample, worker); });
  return nullptr;
}

}  // namespace armnn_py
