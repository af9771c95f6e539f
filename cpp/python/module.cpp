#include <cfenv>

#include "exported/node.hpp"
#include "kernels/gemm.hpp"
#include "kernels/quantized/gemm_int8.hpp"
#include "operators/elementwise/elementwise.hpp"
#include "python/bindings.hpp"
#include "runtime/float_mode.hpp"

namespace armnn_py {

// A view of a slightly larger NumPy allocation, which keeps NumPy's huge pages and memory tracing.
py::array aligned_empty(const Sizes& shape, const py::dtype& type) {
  Size bytes = type.itemsize();
  for (Size size : shape) bytes = product({bytes, size});
  py::array_t<std::uint8_t> owner(sum({bytes, cache_line}));
  std::uint8_t* start = owner.mutable_data();
  return py::array(type, shape, start + -std::uintptr_t(start) % cache_line, owner);
}

Constant constant_of(const py::array& array) {
  require(array.flags() & py::array::c_style, "a constant is not contiguous");
  return {{std::make_shared<py::array>(array), static_cast<const std::byte*>(array.data())}, array.nbytes()};
}

namespace {

void bind_runtime(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    const auto raise = [](const char* name, const InvalidArgument& error) {
      const py::object type = py::module_::import("armnn_py.errors").attr(name);
      py::set_error(type, type(error.what(), "layer"_a = error.layer));
    };
    try {
      std::rethrow_exception(thrown);
    } catch (const TooLarge& error) {
      raise("TooLargeError", error);
    } catch (const exported::Damaged& error) {
      raise("ParseError", error);
    } catch (const exported::Unsupported& error) {
      raise("UnsupportedError", error);
    } catch (const InvalidArgument& error) {
      raise("InvalidArgumentError", error);
    }
  });

  py::class_<MemoryLimit, std::shared_ptr<MemoryLimit>>(module, "MemoryLimit")
      .def(py::init<Size>(), "limit"_a)
      .def_readonly("limit", &MemoryLimit::limit)
      .def_property_readonly("held", [](const MemoryLimit& limit) { return limit.held.load(); })
      .def("hold", [](MemoryLimit& limit, Size bytes) { limit.held += bytes; });

  py::enum_<Isa>(module, "Isa")
      .value("scalar", Isa::scalar)
      .value("avx2", Isa::avx2)
      .value("avx512", Isa::avx512)
      .value("neon", Isa::neon);
  module.def("available_isas", available_isas);

  py::class_<Target>(module, "Target")
      .def(py::init<Isa, int>(), "isa"_a, "threads"_a)
      .def_readonly("isa", &Target::isa)
      .def_readonly("threads", &Target::threads);

  module.attr("CACHE_LINE") = cache_line;
  module.attr("MAX_THREADS") = Target::max_threads;
  module.attr("MAX_ELEMENTWISE_INPUTS") = Elementwise::max_inputs;
  module.attr("MAX_INT8_DEPTH") = max_int8_depth;
  module.attr("PANEL_WIDTH") = panel_width;

  // x86 has a second rounding mode, the x87's. No kernel uses it, but NumPy's long doubles and C's library do.
  struct ModeScope {
    std::optional<StandardFloatMode> mode;
    int rounding;

    void enter() { rounding = std::fegetround(), mode.emplace(), std::fesetround(FE_TONEAREST); }
    void exit(const py::args&) { std::fesetround(rounding), mode.reset(); }
  };
  py::class_<ModeScope>(module, "StandardFloatMode")
      .def(py::init<>())
      .def("__enter__", &ModeScope::enter)
      .def("__exit__", &ModeScope::exit);

  module.def("aligned_empty", aligned_empty, "shape"_a, "dtype"_a);
  module.def("saturate_fma",
             [](const Target& target, Size rounds) { return kernels_for<GemmKernels>(target).saturate_fma(rounds); });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  bind_runtime(module);
  bind_recipe(module);
  bind_program(module);
  bind_dlpack(module);
  bind_exported(module);
}

}  // namespace armnn_py
