// Runs a Program on NumPy arrays, after checking that they are safe to run it on.
#include "runtime/program.hpp"

#include <chrono>
#include <ctime>
#include <map>
#include <thread>

#include "python/bindings.hpp"
#include "runtime/float_mode.hpp"

namespace armnn_py {
namespace {

using Bytes = std::span<std::byte>;

// It is read after every step, and a precise clock would cost as much as a small step does.
std::chrono::nanoseconds coarse_time() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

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

[[noreturn]] void refuse(const char* role, Size index, const std::string& problem) {
  throw InvalidArgument(role + (index < 0 ? "" : " " + std::to_string(index)) + " " + problem);
}

Bytes memory_of(py::handle object, const char* role, Size index, bool written) {
  if (object.is_none()) refuse(role, index, "has no buffer; bind one to its handle");
  if (!py::isinstance<py::array>(object)) refuse(role, index, "is not an array");
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!(array.flags() & py::array::c_style)) refuse(role, index, "is not contiguous");
  if (written && !array.writeable()) refuse(role, index, "is read-only");
  return {static_cast<std::byte*>(const_cast<void*>(array.data())), std::size_t(array.nbytes())};
}

bool overlap(Bytes a, Bytes b) {
  return !a.empty() && !b.empty() && a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

// Appends the memory of the inputs and outputs. Output 0 may be exactly one of the first `in_place` inputs.
void collect(const py::list& inputs, const py::list& outputs, Size in_place, std::vector<Bytes>& buffers) {
  const Size input_count = inputs.size();
  for (Size i = 0; i < input_count; ++i) buffers.push_back(memory_of(inputs[i], "input", i, false));
  for (Size o = 0; o < Size(outputs.size()); ++o) {
    const Bytes output = memory_of(outputs[o], "output", o, true);
    for (Size i = 0; i < std::ssize(buffers); ++i) {
      if (!overlap(output, buffers[i])) continue;
      if (i >= input_count) refuse("output", o, "overlaps output " + std::to_string(i - input_count));
      const bool may_share = o == 0 && i < in_place;
      if (may_share && output.data() == buffers[i].data() && output.size() == buffers[i].size()) continue;
      refuse("output", o,
             (may_share ? "partly overlaps input " : "overlaps input ") + std::to_string(i) +
                 (may_share ? "; use the very same buffer or a separate one" : "; use a separate buffer"));
    }
    buffers.push_back(output);
  }
}

void check_sizes(const Bytes* buffers, const Sizes& needed, const char* role) {
  for (Size i = 0; i < std::ssize(needed); ++i) {
    if (std::ssize(buffers[i]) >= needed[i]) continue;
    refuse(role, i, "has " + std::to_string(buffers[i].size()) + " bytes, but needs " + std::to_string(needed[i]));
  }
}

using Operands = std::vector<std::pair<Size, Size>>;
using StepFields = std::tuple<std::shared_ptr<Operator>, Operands, Operands, Size>;

class BoundProgram {
 public:
  BoundProgram(Size scratch_bytes, Sizes input_bytes, Sizes output_bytes, std::vector<py::array> constants,
               const std::vector<StepFields>& steps, std::vector<std::string> step_names, Size in_place)
      : constants_(std::move(constants)),
        program_(scratch_bytes, std::move(input_bytes), std::move(output_bytes), spans_of(constants_), steps_of(steps)),
        step_names_(std::move(step_names)),
        in_place_(in_place) {
    require(step_names_.size() == steps.size(), "each step needs a name");
  }

  // Runs the steps in [first, end).
  void execute(const py::list& inputs, const py::list& outputs, py::handle scratch, Size first, Size end) const {
    require(0 <= first && first <= end && end <= program_.step_count(), "there are no such steps");
    require(inputs.size() == program_.input_bytes.size() && outputs.size() == program_.output_bytes.size(),
            "the number of inputs or outputs is wrong");
    std::vector<Bytes> buffers;
    buffers.reserve(inputs.size() + outputs.size());
    collect(inputs, outputs, in_place_, buffers);
    check_sizes(buffers.data(), program_.input_bytes, "input");
    check_sizes(buffers.data() + inputs.size(), program_.output_bytes, "output");

    std::vector<std::byte*> pointers(program_.pointer_count());
    pointers[0] = aligned_scratch(scratch, buffers);
    std::ranges::transform(buffers, pointers.begin() + 1, &Bytes::data);
    while (first < end) {
      if (const Failure failure = run_for_a_while(pointers.data(), first, end)) {
        throw InvalidArgument(step_names_[first] + failure);
      }
      if (first < end && PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
  }

  Size step_count() const { return program_.step_count(); }

  // With room to align a caller's buffer.
  Size scratch_size() const { return program_.scratch_bytes > 0 ? program_.scratch_bytes + cache_line - 1 : 0; }

 private:
  static std::vector<std::span<const std::byte>> spans_of(const std::vector<py::array>& constants) {
    std::vector<std::span<const std::byte>> spans;
    for (const py::array& constant : constants) spans.push_back(memory_of(constant, "a constant", -1, false));
    return spans;
  }

  static std::vector<Step> steps_of(const std::vector<StepFields>& fields) {
    std::vector<Step> steps;
    for (const auto& [op, inputs, outputs, scratch_offset] : fields) {
      Step& step = steps.emplace_back(Step{op, {}, {}, scratch_offset});
      for (const auto& [buffer, offset] : inputs) step.inputs.push_back({buffer, offset});
      for (const auto& [buffer, offset] : outputs) step.outputs.push_back({buffer, offset});
    }
    return steps;
  }

  std::byte* aligned_scratch(py::handle object, const std::vector<Bytes>& buffers) const {
    const Bytes scratch = memory_of(object, "scratch", -1, true);
    if (std::ssize(scratch) < scratch_size()) {
      refuse("scratch", -1,
             "has " + std::to_string(scratch.size()) + " bytes, but needs " + std::to_string(scratch_size()));
    }
    for (const Bytes buffer : buffers) require(!overlap(scratch, buffer), "scratch overlaps an input or output");
    return scratch_size() > 0 ? scratch.data() + -std::uintptr_t(scratch.data()) % cache_line : scratch.data();
  }

  Failure run_for_a_while(std::byte** pointers, Size& step, Size end) const {
    const WithoutGil unlocked;
    const StandardFloatMode mode;
    const auto deadline = coarse_time() + signal_interval;
    do {
      if (const Failure failure = program_.run_step(step, pointers)) return failure;
    } while (++step < end && coarse_time() < deadline);
    return nullptr;
  }

  std::vector<py::array> constants_;
  Program program_;
  std::vector<std::string> step_names_;
  Size in_place_;
};

// A whole model's run, for arrays that need no conversion and have the shapes that the program was planned for.
class Shortcut {
 public:
  using Port = std::tuple<py::str, Sizes, py::dtype>;  // name, shape and type
  using Settings = std::map<Size, std::string>;        // the bytes that some inputs must hold, by their number

  // The program reads `handed_on` after the inputs. `idle_arenas` is the model's list of them.
  Shortcut(std::shared_ptr<BoundProgram> program, std::vector<Port> inputs, std::vector<Port> outputs,
           Settings settings, py::list handed_on, py::list idle_arenas)
      : program_(std::move(program)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        settings_(std::move(settings)),
        handed_on_(std::move(handed_on)),
        idle_arenas_(std::move(idle_arenas)) {}

  // The outputs by name, or None if anything is amiss, in which case nothing has run.
  py::object run(py::handle inputs, py::handle out) const {
    py::list reads(inputs_.size()), writes(outputs_.size());
    if (!take(inputs, inputs_, reads) || !(out.is_none() || take(out, outputs_, writes))) return py::none();
    for (const auto& [number, content] : settings_) {
      const py::array array = reads[number];
      if (content != std::string_view(static_cast<const char*>(array.data()), array.nbytes())) return py::none();
    }
    for (const py::handle array : handed_on_) reads.append(array);
    py::dict results;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto& [name, shape, type] = outputs_[i];
      if (out.is_none()) writes[i] = aligned_empty(shape, type);
      results[name] = writes[i];
    }
    const Size last = Size(idle_arenas_.size()) - 1;
    if (last < 0) return py::none();
    const py::array arena = idle_arenas_[last];
    if (arena.nbytes() < program_->scratch_size()) return py::none();
    if (PySequence_DelItem(idle_arenas_.ptr(), last) != 0) throw py::error_already_set();
    program_->execute(reads, writes, arena, 0, program_->step_count());
    idle_arenas_.append(arena);
    return results;
  }

 private:
  static bool take(py::handle given, const std::vector<Port>& ports, py::list& arrays) {
    if (!PyDict_CheckExact(given.ptr()) || PyDict_Size(given.ptr()) != std::ssize(ports)) return false;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const auto& [name, shape, type] = ports[i];
      const py::handle item = PyDict_GetItem(given.ptr(), name.ptr());
      if (!item || !py::isinstance<py::array>(item)) return false;
      const auto array = py::reinterpret_borrow<py::array>(item);
      if (!array.dtype().is(type) || !std::ranges::equal(std::span(array.shape(), array.ndim()), shape)) return false;
      if (!(array.flags() & py::array::c_style) || std::uintptr_t(array.data()) % array.itemsize() != 0) return false;
      arrays[i] = array;
    }
    return true;
  }

  std::shared_ptr<BoundProgram> program_;
  std::vector<Port> inputs_, outputs_;
  Settings settings_;
  py::list handed_on_;
  mutable py::list idle_arenas_;
};

}  // namespace

void bind_program(py::module_& module) {
  py::class_<BoundProgram, std::shared_ptr<BoundProgram>>(module, "Program")
      .def(py::init<Size, Sizes, Sizes, std::vector<py::array>, const std::vector<StepFields>&,
                    std::vector<std::string>, Size>(),
           "scratch_bytes"_a, "input_bytes"_a, "output_bytes"_a, "constants"_a, "steps"_a, "step_names"_a, "in_place"_a)
      .def("execute", &BoundProgram::execute)
      .def_property_readonly("scratch_size", &BoundProgram::scratch_size);
  using Ports = std::vector<Shortcut::Port>;
  py::class_<Shortcut>(module, "Shortcut")
      .def(py::init<std::shared_ptr<BoundProgram>, Ports, Ports, Shortcut::Settings, py::list, py::list>(), "program"_a,
           "inputs"_a, "outputs"_a, "settings"_a, "handed_on"_a, "idle_arenas"_a)
      .def("run", &Shortcut::run);
}

}  // namespace armnn_py
