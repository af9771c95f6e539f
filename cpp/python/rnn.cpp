#include "operators/rnn.hpp"

#include "operators/quantized_lstm.hpp"
#include "python/bindings.hpp"

namespace armnn_py {

void bind_rnn(py::module_& module) {
  module.attr("MAX_INT8_DEPTH") = max_int8_depth;
  py::enum_<RnnCell>(module, "RnnCell")
      .value("vanilla", RnnCell::vanilla)
      .value("lstm", RnnCell::lstm)
      .value("gru", RnnCell::gru)
      .value("lbr_gru", RnnCell::lbr_gru);
  py::class_<CellFunctions>(module, "CellFunctions")
      .def(py::init<bool, Activation, Activation, Activation, float, float, float, bool>(), "is_usual"_a, "gate"_a,
           "candidate"_a, "output"_a, "gate_clip"_a, "cell_clip"_a, "projection_clip"_a, "couple_gates"_a);
  py::class_<RnnDirection>(module, "RnnDirection").def(py::init<bool, CellFunctions>(), "is_reversed"_a, "functions"_a);
  py::class_<SequenceStrides>(module, "SequenceStrides")
      .def(py::init<Size, Size, Size>(), "direction"_a, "step"_a, "row"_a);
  py::class_<ByteGrid>(module, "ByteGrid").def(py::init<float, float>(), "scale"_a, "shift"_a);
  py::class_<RnnLayer>(module, "RnnLayer")
      .def(py::init<RnnCell, std::vector<RnnDirection>, Size, Size, Size, Size, Size, SequenceStrides, SequenceStrides,
                    bool, bool, bool, bool, std::optional<ByteGrid>, bool>(),
           "cell"_a, "directions"_a, "steps"_a, "batch"_a, "input_size"_a, "hidden_size"_a, "projection_size"_a,
           "input"_a, "output"_a, "has_peephole"_a, "has_initial_hidden"_a, "has_initial_cell"_a, "has_lengths"_a,
           "grid"_a, "has_channel_scales"_a);

  operator_class<Rnn>(module, "Rnn").def(py::init<const Target&, RnnLayer>(), "target"_a, "layer"_a);
  operator_class<RnnQuantize>(module, "RnnQuantize")
      .def(py::init<const Target&, Size, ByteGrid, bool>(), "target"_a, "count"_a, "grid"_a, "is_inverse"_a);

  using MaybeFactor = std::optional<FixedFactor>;
  py::class_<FixedFactor>(module, "FixedFactor").def(py::init<std::int32_t, std::int32_t>());
  py::class_<LstmBytes>(module, "LstmBytes").def(py::init<FixedFactor, int, int, int>());
  py::class_<QuantizedGate>(module, "QuantizedGate")
      .def(py::init<FixedFactor, FixedFactor, MaybeFactor, MaybeFactor, int>());
  py::class_<QuantizedLstmLayer>(module, "QuantizedLstmLayer")
      .def(py::init<Size, Size, Size, Size, Size, bool, std::vector<QuantizedGate>, int, int, int, int, int, LstmBytes,
                    std::optional<LstmBytes>>(),
           "steps"_a, "batch"_a, "input_size"_a, "units"_a, "state_size"_a, "batch_major"_a, "gates"_a,
           "input_offset"_a, "state_offset"_a, "cell_fraction_bits"_a, "cell_low"_a, "cell_high"_a, "hidden"_a,
           "projection"_a);
  operator_class<QuantizedLstm>(module, "QuantizedLstm").def(py::init<const Target&, QuantizedLstmLayer>());
}

}  // namespace armnn_py
