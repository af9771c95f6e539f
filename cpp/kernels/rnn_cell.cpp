#include "kernels/rnn_cell.hpp"

#include "kernels/activation_math.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

ARMNN_INLINE Float clip(Float x, float bound) { return at_most(at_least(x, -bound), bound); }

struct UsualFunctions {
  ARMNN_INLINE Float gate(Float x) const { return sigmoid(x); }
  ARMNN_INLINE Float forget(Float x, Float) const { return sigmoid(x); }
  ARMNN_INLINE Float candidate(Float x) const { return tanh(x); }
  ARMNN_INLINE Float cell(Float x) const { return x; }
  ARMNN_INLINE Float output(Float x) const { return tanh(x); }
};

struct ChosenFunctions {
  const CellFunctions& chosen;

  ARMNN_INLINE Float gate(Float x) const { return activate(chosen.gate, clip(x, chosen.gate_clip)); }
  ARMNN_INLINE Float forget(Float x, Float input) const { return chosen.couple_gates ? 1.0f - input : gate(x); }
  ARMNN_INLINE Float candidate(Float x) const { return activate(chosen.candidate, clip(x, chosen.gate_clip)); }
  ARMNN_INLINE Float cell(Float x) const { return clip(x, chosen.cell_clip); }
  ARMNN_INLINE Float output(Float x) const { return activate(chosen.output, x); }
};

// One vector of channels in one row.
struct Place {
  const CellPass& pass;
  Size channel, sums, state;

  ARMNN_INLINE Float from_input(int gate) const { return load(pass.from_input + sums + gate * pass.gate_stride); }
  ARMNN_INLINE Float from_state(int gate) const { return load(pass.from_state + sums + gate * pass.gate_stride); }
  ARMNN_INLINE Float sum(int gate) const { return from_input(gate) + from_state(gate); }
  ARMNN_INLINE Float extra(int index) const { return load(pass.extra + channel + index * pass.gate_stride); }
  ARMNN_INLINE Float hidden() const { return load(pass.hidden + state); }
  ARMNN_INLINE float* cell() const { return pass.cell + state; }
};

// Stores formula(functions, place) as the result of each place.
template <class Formula>
__attribute__((flatten)) ARMNN_INLINE void apply(const CellPass& shared, Formula formula) {
  // A copy, which the stores cannot alias.
  const CellPass pass = shared;
  const auto sweep = [&](auto functions) {
    for (Size row = 0; row < pass.rows; ++row) {
      const Size sums = row * pass.sums_stride, state = pass.state_offsets[row];
      for (Size channel = 0; channel < pass.channels; channel += width) {
        store(pass.result + state + channel, formula(functions, Place{pass, channel, sums + channel, state + channel}));
      }
    }
  };
  pass.functions->is_usual ? sweep(UsualFunctions{}) : sweep(ChosenFunctions{*pass.functions});
}

void vanilla(const CellPass& pass) {
  apply(pass, [](auto f, Place at) { return f.candidate(at.sum(0)); });
}

void lstm(const CellPass& pass) {
  apply(pass, [](auto f, Place at) {
    const auto peeping = [&](int gate, int peephole, Float cell) {
      return at.pass.extra ? fma(at.extra(peephole), cell, at.sum(gate)) : at.sum(gate);
    };
    const Float before = load(at.cell());
    const Float input = f.gate(peeping(0, 0, before)), forget = f.forget(peeping(1, 1, before), input);
    const Float after = f.cell(fma(forget, before, input * f.candidate(at.sum(2))));
    store(at.cell(), after);
    return f.gate(peeping(3, 2, after)) * f.output(after);
  });
}

void projection(const CellPass& pass) {
  apply(pass, [bound = pass.functions->projection_clip](auto, Place at) { return clip(at.from_state(0), bound); });
}

// Exact at both ends: a shut update gate forgets even a huge state, and an open one keeps every bit.
ARMNN_INLINE Float blend(Float update, Float hidden, Float candidate) {
  return fma(update, hidden, (1.0f - update) * candidate);
}

void gru_reset(const CellPass& pass) {
  apply(pass, [](auto f, Place at) {
    store(at.cell(), f.gate(at.sum(0)));
    return f.gate(at.sum(1)) * at.hidden();
  });
}

void gru_update(const CellPass& pass) {
  apply(pass, [](auto f, Place at) { return blend(load(at.cell()), at.hidden(), f.candidate(at.sum(2))); });
}

void lbr_gru(const CellPass& pass) {
  apply(pass, [](auto f, Place at) {
    const Float reset = f.gate(at.sum(1)), update = f.gate(at.sum(0));
    return blend(update, at.hidden(), f.candidate(fma(reset, at.from_state(2) + at.extra(0), at.from_input(2))));
  });
}

}  // namespace

template <>
const RnnCellKernels& table() {
  static constexpr RnnCellKernels kernels{vanilla, lstm, projection, gru_reset, gru_update, lbr_gru};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
