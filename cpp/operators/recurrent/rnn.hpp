// One recurrent layer, in one or two directions, with the time loop inside.
//
// The input's share of the gates comes from one product for a long window of steps. Each step then takes one product
// for all gates and one pass over them; a plain GRU and an LSTM with a projection need a second such phase.
// For a single sequence, kernels/rnn_row.hpp does the two kinds of product together. rnn_pass.cpp has the time loop.
//
// Data and states are floats, also for int8 weights: there the hidden state always lies on the grid of the bytes, and
// is quantised again, exactly, for each product.
#pragma once

#include <optional>

#include "kernels/quantized/gemm_int8.hpp"
#include "kernels/rnn_cell.hpp"
#include "kernels/rnn_quantize.hpp"
#include "kernels/rnn_row.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

ARMNN_ENUM(RnnCell, vanilla, lstm, gru, lbr_gru);

// A grid of bytes for one sequence's vector: 255 levels over its largest magnitude, or 256 over its range and 0.
ARMNN_ENUM(RowGrid, none, symmetric, asymmetric);

// Where a sequence's vector lies.
struct SequenceStrides {
  Size direction, step, row;
  ARMNN_FIELDS(SequenceStrides, direction, step, row);
};

struct RnnDirection {
  bool is_reversed;
  CellFunctions functions;
  ARMNN_FIELDS(RnnDirection, is_reversed, functions);
};

struct RnnSpec {
  using Operator = class Rnn;
  RnnCell cell;
  std::vector<RnnDirection> directions;
  Size steps, batch, input_size, hidden_size;
  Size projection_size;  // 0 for none
  SequenceStrides input, output;
  bool has_peephole, has_initial_hidden, has_initial_cell, has_lengths;
  // The recurrent product of an LSTM reads the state rounded to a grid of bytes that spans it, over the whole batch.
  bool quantizes_state;
  // The recurrent product and the projection read each sequence's vector rounded to such a grid.
  RowGrid row_grid;
  // For int8 weights, which have one scale or one per gate and channel.
  std::optional<ByteGrid> grid;
  bool has_channel_scales;
  ARMNN_FIELDS(RnnSpec, cell, directions, steps, batch, input_size, hidden_size, projection_size, input, output,
               has_peephole, has_initial_hidden, has_initial_cell, has_lengths, quantizes_state, row_grid, grid,
               has_channel_scales);
};

class Rnn final : public Operator {
 public:
  // An input that the layer does not have is not read. All but the data, lengths and scales hold each direction in
  // turn. Weights are in panels, gate by gate; each gate of the bias and peepholes is padded to whole panels too.
  enum Input {
    data,
    input_weights,
    recurrent_weights,
    bias,
    peephole,
    projection,
    initial_hidden,
    initial_cell,
    lengths,
    weight_scales,
    input_compensation,
    recurrent_compensation,
    input_count
  };
  enum Output { sequence, final_hidden, final_cell };

  Rnn(const Target& target, const RnnSpec& spec);
  Failure run(const Call& call) const override;

 private:
  class Pass;

  // A product with some gates' weights, and what the cell makes of it.
  struct Phase {
    Input weights;
    Size first_gate, gates, depth, channels;
    RnnCellKernels::Pass finish;
  };

  void declare_buffers();
  void share_work(const Target& target);
  // The size of a direction's packed weights.
  Size packed_bytes(Size gates, Size depth, Size channels) const;
  Failure check_values(const Call& call) const;

  const GemmKernels& gemm_;
  const RnnRowKernels& row_;
  const GemmInt8Kernels& gemm_int8_;
  const RnnQuantizeKernels& quantizer_;
  const RnnSpec layer_;
  const Size directions_, gates_, bias_gates_, state_size_;
  const Size gate_stride_, sums_stride_, state_stride_;
  std::vector<Phase> phases_;

  // Threads take either whole passes (a direction, for a slice of the batch) or a share of each product's channels.
  int pass_threads_ = 1, window_threads_ = 1, step_threads_ = 1;
  Size slice_rows_, window_steps_;
  // The steps of one window work on the input product of the next.
  bool looks_ahead_;

  Scratch<float> from_input_, from_state_, next_window_, next_inputs_, states_, int8_tables_;
  Scratch<Size> offsets_;
  Scratch<std::uint8_t> bytes_;
};

// Quantises floats, or the reverse.
struct RnnQuantizeSpec {
  using Operator = class RnnQuantize;
  Size count;
  ByteGrid grid;
  bool is_inverse;
  ARMNN_FIELDS(RnnQuantizeSpec, count, grid, is_inverse);
};

class RnnQuantize final : public Operator {
 public:
  RnnQuantize(const Target& target, const RnnQuantizeSpec& spec);
  Failure run(const Call& call) const override;

 private:
  const RnnQuantizeKernels& kernels_;
  Size count_;
  ByteGrid grid_;
  bool is_inverse_;
};

}  // namespace armnn_py
