// Runs a Program on NumPy arrays.
#include <thread>

#include "python/bindings.hpp"
#include "runtime/execution.hpp"

namespace armnn_py {
namespace {

// How long a run may go on before it looks for Ctrl-C, between two steps.
constexpr std::chrono::milliseconds signal_interval{50};

// Before 3.14, Python ends a daemon thread that asks for the GIL during exit by unwinding its stack. That aborts the
// process in a destructor, and would drop references without the GIL. So the thread waits for the exit, as in 3.14.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

Bytes bytes_of(py::handle object, std::string_view label, bool is_written) {
  const auto refuse = [&](const char* problem) { throw InvalidArgument(std::string(label) + problem); };
  if (object.is_none()) refuse(" has no buffer; bind one to its handle");
  if (!py::isinstance<py::array>(object)) refuse(" is not an array");
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!(array.flags() & py::array::c_style)) refuse(" is not contiguous");
  if (is_written && !array.writeable()) refuse(" is read-only");
  return {static_cast<std::byte*>(const_cast<void*>(array.data())), std::size_t(array.nbytes())};
}

std::vector<std::string> variants_of(const Program& program) {
  std::vector<std::string> variants;
  for (const Program::Step& step : program.steps) variants.push_back(step.op ? step.op->variant : "");
  return variants;
}

// Their sizes, by their addresses.
std::map<std::uintptr_t, Size> constants_of(const Program& program) {
  std::map<std::uintptr_t, Size> sizes;
  for (const Constant& constant : program.constants) sizes[std::uintptr_t(constant.data.get())] = constant.bytes;
  return sizes;
}

}  // namespace

void execute(const Program& program, const py::list& inputs, const py::list& outputs, py::handle scratch, Size first,
             Size end) {
  require(inputs.size() == program.inputs.size() && outputs.size() == program.outputs.size(),
          "the number of inputs or outputs is wrong");
  std::vector<Bytes> buffers;
  buffers.reserve(program.port_count());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    buffers.push_back(bytes_of(inputs[i], program.inputs[i].label, false));
  for (std::size_t i = 0; i < outputs.size(); ++i)
    buffers.push_back(bytes_of(outputs[i], program.outputs[i].label, true));
  Execution execution(program, buffers, bytes_of(scratch, "scratch", true));
  while (first < end) {
    {
      const WithoutGil unlocked;
      first = execution.run(first, end, signal_interval);
    }
    if (first < end && PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

void bind_program(py::module_& module) {
  py::class_<Program, std::shared_ptr<Program>>(module, "Program")
      .def(py::init<const Recipe&, const Target&, PackedWeights&>(), "recipe"_a, "target"_a, "packed"_a)
      .def("execute", execute)
      .def_property_readonly("scratch_size", &Program::scratch_size)
      .def_property_readonly("variants", variants_of)
      .def_property_readonly("constants", constants_of)
      .def_readonly("temporary_offsets", &Program::temporary_offsets);
}

}  // namespace armnn_py
