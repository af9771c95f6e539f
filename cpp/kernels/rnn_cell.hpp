// What a recurrent cell does with its gates' sums, in one pass. operators/recurrent/rnn.hpp has the products and the
// time loop.
#pragma once

#include "kernels/activation.hpp"

namespace armnn_py {

struct CellFunctions {
  // Sigmoid for the gates, tanh elsewhere and none of the options below, which makes for a faster pass.
  bool is_usual;
  Activation gate, candidate, output;
  // Infinity for none.
  float gate_clip, cell_clip, projection_clip;
  // The forget gate is 1 minus the input gate.
  bool couple_gates;
  ARMNN_FIELDS(CellFunctions, is_usual, gate, candidate, output, gate_clip, cell_clip, projection_clip, couple_gates);
};

// A range of channels in some rows of the batch. Every buffer is padded to whole vectors, which are read and written.
struct CellPass {
  const CellFunctions* functions;
  Size rows, channels;

  // The sum of gate g in row r is from_input[i] + from_state[i], at i = r * sums_stride + g * gate_stride + channel.
  const float* from_input;
  const float* from_state;
  Size sums_stride, gate_stride;
  // Per channel: an LSTM's three peepholes or null, or the bias inside a linear-before-reset GRU's reset.
  const float* extra;

  // Row r of these three starts at state_offsets[r].
  const Size* state_offsets;
  const float* hidden;
  float* cell;  // a GRU keeps what it has worked out so far here
  float* result;
};

struct RnnCellKernels {
  using Pass = void (*)(const CellPass&);
  // The result is the next hidden state, except for gru_reset, where it is the hidden state times the reset gate.
  Pass vanilla, lstm, projection, gru_reset, gru_update, lbr_gru;
};

}  // namespace armnn_py
