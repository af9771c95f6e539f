#include "kernels/rnn_cell.hpp"

#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

ARMNN_INLINE Float clip(Float x, float bound) { return at_most(at_least(x, -bound), bound); }

struct UsualFunctions {
  // 1 / sigmoid(x). It is infinite from e^88.4 on, which shuts a gate exactly.
  ARMNN_INLINE static Float divisor(Float x) {
    const auto [exponent, fraction] = split_exponential(at_least(at_most(-x, 89.0f), -80.0f));
    return fma(fraction + 1.0f, power_of_two(exponent), 1.0f);
  }
  // sigmoid(gate) * tanh(x), with one division.
  ARMNN_INLINE static Float gated_tanh(Float gate, Float x) {
    const Float growth = exp_minus_one(clip(x + x, 20.0f));
    return growth / ((growth + 2.0f) * divisor(gate));
  }

  ARMNN_INLINE Float gate(Float x) const { return 1.0f / divisor(x); }
  ARMNN_INLINE Float candidate(Float x) const { return tanh(x); }
  ARMNN_INLINE Float next_cell(Float input, Float forget, Float x, Float cell) const {
    return cell / divisor(forget) + gated_tanh(input, x);
  }
  ARMNN_INLINE Float output(Float x, Float cell) const { return gated_tanh(x, cell); }
};

struct ChosenFunctions {
  const CellFunctions& chosen;

  ARMNN_INLINE Float gate(Float x) const { return activate(chosen.gate, clip(x, chosen.gate_clip)); }
  ARMNN_INLINE Float candidate(Float x) const { return activate(chosen.candidate, clip(x, chosen.gate_clip)); }
  ARMNN_INLINE Float next_cell(Float input, Float forget, Float x, Float cell) const {
    const Float admitted = gate(input), kept = chosen.couple_gates ? 1.0f - admitted : gate(forget);
    return clip(fma(kept, cell, admitted * candidate(x)), chosen.cell_clip);
  }
  ARMNN_INLINE Float output(Float x, Float cell) const { return gate(x) * activate(chosen.output, cell); }
};

// One vector of channels in one row.
struct Place {
  const CellPass& pass;
  Size channel, sums, state;

  ARMNN_INLINE Float from_input(int gate) const {
    // A long window of these has left the caches.
    prefetch(pass.from_input + sums + gate * pass.gate_stride, pass.sums_stride);
    return load(pass.from_input + sums + gate * pass.gate_stride);
  }
  ARMNN_INLINE Float from_state(int gate) const { return load(pass.from_state + sums + gate * pass.gate_stride); }
  ARMNN_INLINE Float sum(int gate) const { return from_input(gate) + from_state(gate); }
  ARMNN_INLINE Float extra(int index) const { return load(pass.extra + channel + index * pass.gate_stride); }
  ARMNN_INLINE Float hidden() const { return load(pass.hidden + state); }
  ARMNN_INLINE Float cell() const { return load(pass.cell + state); }
  ARMNN_INLINE Float peeping(int gate, int peephole) const {
    return pass.extra ? fma(extra(peephole), cell(), sum(gate)) : sum(gate);
  }
};

// Stores formula(functions, place) for each place. A function of a function takes two such sweeps: the CPU overlaps
// the places only if their chains of instructions are short.
template <class Formula>
__attribute__((flatten)) ARMNN_INLINE void apply(const CellPass& shared, float* target, Formula formula) {
  // A copy, which the stores cannot alias.
  const CellPass pass = shared;
  const auto sweep = [&](auto functions) {
    for (Size row = 0; row < pass.rows; ++row) {
      const Size sums = row * pass.sums_stride, state = pass.state_offsets[row];
      for (Size channel = 0; channel < pass.channels; channel += width) {
        store(target + state + channel, formula(functions, Place{pass, channel, sums + channel, state + channel}));
      }
    }
  };
  pass.functions->is_usual ? sweep(UsualFunctions{}) : sweep(ChosenFunctions{*pass.functions});
}

void vanilla(const CellPass& pass) {
  apply(pass, pass.result, [](auto f, Place at) { return f.candidate(at.sum(0)); });
}

void lstm(const CellPass& pass) {
  apply(pass, pass.cell,
        [](auto f, Place at) { return f.next_cell(at.peeping(0, 0), at.peeping(1, 1), at.sum(2), at.cell()); });
  apply(pass, pass.result, [](auto f, Place at) { return f.output(at.peeping(3, 2), at.cell()); });
}

void projection(const CellPass& pass) {
  apply(pass, pass.result,
        [bound = pass.functions->projection_clip](auto, Place at) { return clip(at.from_state(0), bound); });
}

// Exact at both ends: a shut update gate forgets even a huge state, and an open one keeps every bit.
ARMNN_INLINE Float blend(Float update, Float hidden, Float candidate) {
  return fma(update, hidden, (1.0f - update) * candidate);
}

void gru_reset(const CellPass& pass) {
  apply(pass, pass.cell, [](auto f, Place at) { return f.gate(at.sum(0)); });
  apply(pass, pass.result, [](auto f, Place at) { return f.gate(at.sum(1)) * at.hidden(); });
}

void gru_update(const CellPass& pass) {
  apply(pass, pass.result, [](auto f, Place at) { return blend(at.cell(), at.hidden(), f.candidate(at.sum(2))); });
}

void lbr_gru(const CellPass& pass) {
  apply(pass, pass.cell,
        [](auto f, Place at) { return fma(f.gate(at.sum(1)), at.from_state(2) + at.extra(0), at.from_input(2)); });
  apply(pass, pass.result,
        [](auto f, Place at) { return blend(f.gate(at.sum(0)), at.hidden(), f.candidate(at.cell())); });
}

}  // namespace

template <>
const RnnCellKernels& table() {
  static constexpr RnnCellKernels kernels{vanilla, lstm, projection, gru_reset, gru_update, lbr_gru};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
