// TFLite's LSTM on int8 data and weights, over a sequence. Threads take whole samples.
#pragma once

#include <optional>

#include "kernels/quantized/gemm_int8.hpp"
#include "kernels/quantized_lstm.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

struct QuantizedGate {
  FixedFactor from_input, from_state;
  std::optional<FixedFactor> from_cell, from_norm;
  int flat_variance;
  ARMNN_FIELDS(QuantizedGate, from_input, from_state, from_cell, from_norm, flat_variance);
};

struct QuantizedLstmSpec {
  using Operator = class QuantizedLstm;
  Size steps, batch, input_size, units, state_size;
  bool batch_major;
  // Input, forget, candidate, output; or the last three.
  std::vector<QuantizedGate> gates;
  int input_offset, state_offset;
  int cell_fraction_bits, cell_low, cell_high;
  LstmBytes hidden;
  std::optional<LstmBytes> projection;
  ARMNN_FIELDS(QuantizedLstmSpec, steps, batch, input_size, units, state_size, batch_major, gates, input_offset,
               state_offset, cell_fraction_bits, cell_low, cell_high, hidden, projection);
};

class QuantizedLstm final : public Operator {
 public:
  // Weights are packed as gemm_int8.hpp says. Those that the layer lacks are empty.
  enum Input {
    data,
    input_weights,
    recurrent_weights,
    bias,
    initial_state,
    initial_cell,
    peephole,
    norm_weights,
    projection_weights,
    projection_bias,
    sigmoid_table,
    tanh_table,
    cell_tanh_table
  };

  QuantizedLstm(const Target& target, const QuantizedLstmSpec& spec);
  Failure run(const Call& call) const override;

 private:
  // So many steps share one product with the input weights.
  static constexpr Size window = 12;

  void multiply(const std::uint8_t* rows, Size count, Size depth, const std::int8_t* weights, Size columns,
                std::int32_t* sums) const;
  void find_offsets(const Call& call) const;
  void run_sample(const Call& call, Size sample, int worker) const;
  void step(const Call& call, const std::int32_t* input_sums, std::int16_t* cell, int worker) const;

  const GemmInt8Kernels& gemm_;
  const QuantizedLstmKernels& kernels_;
  const QuantizedLstmSpec layer_;
  const Size columns_;
  int threads_;

  // What makes a product of unsigned bytes that of the values less their offset, plus any bias.
  Scratch<std::int32_t> input_offsets_, state_offsets_, projection_offsets_;
  Scratch<std::uint8_t> ones_, inputs_, state_, hidden_;
  Scratch<std::int32_t> input_sums_, sums_;
  Scratch<std::int16_t> gates_;
};

}  // namespace armnn_py
