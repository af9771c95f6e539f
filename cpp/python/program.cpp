// Runs a Program on NumPy arrays.
#include <thread>

#include "python/bindings.hpp"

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

Bytes bytes_of(const py::array& array) {
  return {static_cast<std::byte*>(const_cast<void*>(array.data())), std::size_t(array.nbytes())};
}

Bytes checked_bytes_of(py::handle object, std::string_view label, bool is_written) {
  const auto refuse = [&](const char* problem) { throw InvalidArgument(std::string(label) + problem); };
  if (object.is_none()) refuse(" has no buffer; bind one to its handle");
  if (!py::isinstance<py::array>(object)) refuse(" is not an array");
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!(array.flags() & py::array::c_style)) refuse(" is not contiguous");
  if (is_written && !array.writeable()) refuse(" is read-only");
  return bytes_of(array);
}

// A program, and the executions that no thread is using. The GIL guards those.
struct SharedProgram : Program {
  using Program::Program;

  std::vector<std::unique_ptr<Execution>> idle;
};

// One run. Python gets it where it has steps of its own to run, or profiles the run.
class Run {
 public:
  // Binds the output that it is given.
  using Provide = std::function<void(const Execution::Output&)>;

  Run(SharedProgram& program, std::optional<Bytes> scratch) : program_(program) {
    if (program.idle.empty()) program.idle.push_back(std::make_unique<Execution>(program));
    execution_ = std::move(program.idle.back());
    program.idle.pop_back();
    execution_->start(scratch);
  }
  Run(const Run&) = delete;
  ~Run() { program_.idle.push_back(std::move(execution_)); }

  Execution* operator->() const { return execution_.get(); }

  // `arrays` has one for each port that is bound, and then any scratch.
  void finish(py::handle driver, std::span<const py::object> arrays, Provide provide) {
    provide_ = std::move(provide), arrays_ = arrays;
    if (driver.is_none()) {
      advance(INT64_MAX, driver);
    } else {
      driver(py::cast(this, py::return_value_policy::reference));
    }
  }

  void prepare() {
    execution_->enter();
    while (const auto output = execution_->missing_output()) provide_(*output);
  }

  // A back end may keep the array, so it holds all that it could lie in.
  py::array memory(Size buffer) const {
    using Shares = std::vector<std::shared_ptr<const void>>;
    py::list owners;
    owners.append(py::capsule(new Shares(execution_->share_memory()), [](void* x) { delete static_cast<Shares*>(x); }));
    owners.append(py::cast(&program_, py::return_value_policy::reference));
    for (const py::object& array : arrays_) {
      if (array) owners.append(array);
    }
    const Recipe& recipe = program_.recipe();
    const Bytes bytes = execution_->memory(buffer);
    py::array_t<std::uint8_t> view(std::ssize(bytes), reinterpret_cast<std::uint8_t*>(bytes.data()), owners);
    if (recipe.is_constant(buffer) || (buffer < recipe.first_output() && !py::array(arrays_[buffer]).writeable())) {
      view.attr("setflags")(false);
    }
    return view;
  }

  // Runs so many steps, or to the end, without the GIL. Looks for Ctrl-C between them.
  void advance(Size count, py::handle call_back) {
    do {
      prepare();
      {
        const WithoutGil unlocked;
        count -= execution_->advance(count, signal_interval);
      }
      if (count > 0 && execution_->is_callers_turn()) {
        prepare();
        call_back(execution_->position());
        execution_->skip(), --count;
      }
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    } while (count > 0 && !execution_->is_done());
  }

 private:
  SharedProgram& program_;
  std::unique_ptr<Execution> execution_;
  Provide provide_;
  std::span<const py::object> arrays_;
};

// A program without open sizes needs no shapes.
void set_shapes(const Run& run, const std::vector<Sizes>& shapes) {
  for (Size input = 0; input < std::ssize(shapes); ++input) run->set_shape(input, shapes[input]);
}

void execute(SharedProgram& program, const py::list& inputs, const py::list& outputs, py::handle scratch,
             py::handle driver, const std::vector<Sizes>& shapes) {
  const Recipe& recipe = program.recipe();
  require(inputs.size() == recipe.inputs.size() && outputs.size() == recipe.outputs.size(),
          "the number of inputs or outputs is wrong");
  Run run(program, scratch.is_none() ? std::nullopt : std::optional(checked_bytes_of(scratch, "scratch", true)));
  set_shapes(run, shapes);
  std::vector<py::object> arrays;
  arrays.reserve(recipe.first_constant() + 1);
  for (Size buffer = 0, first = recipe.first_output(); buffer < recipe.first_constant(); ++buffer) {
    const py::object& array = arrays.emplace_back(buffer < first ? inputs[buffer] : outputs[buffer - first]);
    run->bind(buffer, checked_bytes_of(array, recipe.port(buffer).label, buffer >= first));
  }
  arrays.push_back(py::reinterpret_borrow<py::object>(scratch));
  run.finish(driver, arrays, {});
}

// Reshapes a program of one stage, and gives its outputs' shapes and the scratch that it needs.
std::pair<std::vector<Sizes>, Size> measure(SharedProgram& program, const std::vector<Sizes>& shapes) {
  const Recipe& recipe = program.recipe();
  const Run run(program, std::nullopt);
  set_shapes(run, shapes);
  const Size scratch_size = run->measure();
  std::vector<Sizes> outputs(recipe.outputs.size());
  for (Size input = 0; input < recipe.first_output(); ++input) run->bind(input, {});
  while (const auto output = run->missing_output()) {
    outputs[output->buffer - recipe.first_output()] = output->shape;
    run->bind(output->buffer, {});
  }
  return {outputs, scratch_size};
}

// Takes a model's inputs by name, at whatever sizes they come, and makes its outputs.
class NamedPorts {
 public:
  using Port = std::pair<py::str, py::dtype>;

  // An array that is not ready for use goes through `conform_input(name, value)` or `conform_output(name, value,
  // shape)`.
  NamedPorts(std::shared_ptr<SharedProgram> program, std::vector<Port> ports, py::function conform_input,
             py::function conform_output)
      : program_(std::move(program)),
        ports_(std::move(ports)),
        conform_input_(std::move(conform_input)),
        conform_output_(std::move(conform_output)) {
    require(std::ssize(ports_) == program_->recipe().first_constant(), "the number of inputs or outputs is wrong");
  }

  py::dict run(const py::dict& inputs, const std::optional<py::dict>& out, py::handle driver) const {
    const Recipe& recipe = program_->recipe();
    std::vector<py::object> arrays(ports_.size());
    Run run(*program_, std::nullopt);
    for (Size buffer = 0; buffer < recipe.first_output(); ++buffer) {
      const auto& [name, type] = ports_[buffer];
      const py::object given = inputs[name];
      const py::array array = arrays[buffer] = is_ready(given, type) ? given : conform_input_(name, given);
      run->set_shape(buffer, Sizes(array.shape(), array.shape() + array.ndim()));
      run->bind(buffer, bytes_of(array));
    }
    run.finish(driver, arrays, [&](const Execution::Output& output) {
      const auto& [name, type] = ports_[output.buffer];
      py::object& array = arrays[output.buffer];
      const bool is_new = !out || !out->contains(name);
      array = is_new ? aligned_empty(output.shape, type) : py::object((*out)[name]);
      if (!is_new && !(is_ready(array, type) && has_shape(array, output.shape)))
        array = conform_output_(name, array, output.shape);
      run->bind(output.buffer, checked_bytes_of(array, recipe.port(output.buffer).label, true), is_new);
    });
    py::dict results;
    for (Size buffer = recipe.first_output(); buffer < recipe.first_constant(); ++buffer) {
      results[ports_[buffer].first] = arrays[buffer];
    }
    return results;
  }

 private:
  static bool is_ready(py::handle object, const py::dtype& type) {
    if (Py_TYPE(object.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
    const auto array = py::reinterpret_borrow<py::array>(object);
    return array.dtype().is(type) && array.flags() & py::array::c_style &&
           std::uintptr_t(array.data()) % array.itemsize() == 0;
  }

  static bool has_shape(const py::array& array, const Sizes& shape) {
    return std::ranges::equal(std::span(array.shape(), array.ndim()), shape);
  }

  std::shared_ptr<SharedProgram> program_;
  std::vector<Port> ports_;
  py::function conform_input_, conform_output_;
};

}  // namespace

void bind_program(py::module_& module) {
  py::class_<SharedProgram, std::shared_ptr<SharedProgram>>(module, "Program")
      .def(py::init<Recipe, const Target&, std::shared_ptr<MemoryLimit>>(), "recipe"_a, "target"_a, "limit"_a)
      .def("execute", execute)
      .def("measure", measure)
      .def("release", [](SharedProgram& program) { program.idle.clear(); })
      .def_property_readonly("constant_bytes", [](const SharedProgram& program) { return program.constant_bytes(); });

  py::class_<Run>(module, "Run")
      .def("prepare", &Run::prepare)
      .def("advance", &Run::advance)
      .def("skip", [](const Run& run) { run->skip(); })
      .def_property_readonly("position", [](const Run& run) { return run->position(); })
      .def_property_readonly("scratch_size", [](const Run& run) { return run->scratch_size(); })
      .def("variable", [](const Run& run, Size number) { return run->variable(number); })
      .def("variant",
           [](const Run& run, Size step) { return run->operator_at(step) ? run->operator_at(step)->variant : ""; })
      .def("memory", &Run::memory);

  py::class_<NamedPorts>(module, "NamedPorts")
      .def(py::init<std::shared_ptr<SharedProgram>, std::vector<NamedPorts::Port>, py::function, py::function>(),
           "program"_a, "ports"_a, "conform_input"_a, "conform_output"_a)
      .def("run", &NamedPorts::run);
}

}  // namespace armnn_py
