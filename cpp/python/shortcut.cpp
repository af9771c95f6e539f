#include "python/bindings.hpp"

namespace armnn_py {
namespace {

// A whole model's run, for arrays that need no conversion and have the shapes that the program was planned for.
class Shortcut {
 public:
  using Port = std::tuple<py::str, Sizes, py::dtype>;  // name, shape and type
  using Settings = std::map<Size, std::string>;        // the bytes that some inputs must hold, by their number

  // The program reads `handed_on` after the inputs. `idle_arenas` is the model's list of them.
  Shortcut(std::shared_ptr<Program> program, std::vector<Port> inputs, std::vector<Port> outputs, Settings settings,
           py::list handed_on, py::list idle_arenas)
      : program_(std::move(program)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        settings_(std::move(settings)),
        handed_on_(std::move(handed_on)),
        idle_arenas_(std::move(idle_arenas)) {}

  // The outputs by name, or None if anything is amiss, in which case nothing has run.
  py::object run(py::handle inputs, py::handle out) const {
    py::list reads(inputs_.size()), writes(outputs_.size());
    if (take(inputs, inputs_, reads) != std::ssize(inputs_)) return py::none();
    if (!out.is_none() && !take(out, outputs_, writes)) return py::none();
    for (const auto& [number, content] : settings_) {
      const py::array array = reads[number];
      if (content != std::string_view(static_cast<const char*>(array.data()), array.nbytes())) return py::none();
    }
    for (const py::handle array : handed_on_) reads.append(array);
    py::dict results;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto& [name, shape, type] = outputs_[i];
      if (!PyList_GET_ITEM(writes.ptr(), i)) writes[i] = aligned_empty(shape, type);
      results[name] = writes[i];
    }
    const Size last = Size(idle_arenas_.size()) - 1;
    if (last < 0) return py::none();
    const py::array arena = idle_arenas_[last];
    if (arena.nbytes() < program_->scratch_size()) return py::none();
    if (PySequence_DelItem(idle_arenas_.ptr(), last) != 0) throw py::error_already_set();
    execute(*program_, reads, writes, arena, 0, std::ssize(program_->steps));
    idle_arenas_.append(arena);
    return results;
  }

 private:
  // Puts each given array in its port's place, and counts them. Nothing if one has no port, or does not fit it.
  static std::optional<Size> take(py::handle given, const std::vector<Port>& ports, py::list& arrays) {
    if (!PyDict_CheckExact(given.ptr())) return {};
    Size count = 0;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const auto& [name, shape, type] = ports[i];
      const py::handle item = PyDict_GetItem(given.ptr(), name.ptr());
      if (!item) continue;
      if (!py::isinstance<py::array>(item)) return {};
      const auto array = py::reinterpret_borrow<py::array>(item);
      if (!array.dtype().is(type) || !std::ranges::equal(std::span(array.shape(), array.ndim()), shape)) return {};
      if (!(array.flags() & py::array::c_style) || std::uintptr_t(array.data()) % array.itemsize() != 0) return {};
      arrays[i] = array, ++count;
    }
    return count == PyDict_Size(given.ptr()) ? std::optional(count) : std::nullopt;
  }

  std::shared_ptr<Program> program_;
  std::vector<Port> inputs_, outputs_;
  Settings settings_;
  py::list handed_on_;
  mutable py::list idle_arenas_;
};

}  // namespace

void bind_shortcut(py::module_& module) {
  using Ports = std::vector<Shortcut::Port>;
  py::class_<Shortcut>(module, "Shortcut")
      .def(py::init<std::shared_ptr<Program>, Ports, Ports, Shortcut::Settings, py::list, py::list>(), "program"_a,
           "inputs"_a, "outputs"_a, "settings"_a, "handed_on"_a, "idle_arenas"_a)
      .def("run", &Shortcut::run);
}

}  // namespace armnn_py
