#include <optional>

#include "kernels/gemm.hpp"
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

namespace {

void bind_runtime(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InvalidArgument& error) {
      py::set_error(py::module_::import("armnn_py.errors").attr("InvalidArgumentError"), error.what());
    }
  });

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
  module.attr("MAX_THREADS") = Target::max_threads;

  py::enum_<FloatType>(module, "FloatType")
      .value("float32", FloatType::float32)
      .value("float16", FloatType::float16)
      .value("bfloat16", FloatType::bfloat16);

  struct ModeScope {
    std::optional<StandardFloatMode> mode;
  };
  py::class_<ModeScope>(module, "StandardFloatMode")
      .def(py::init<>())
      .def("__enter__", [](ModeScope& scope) { scope.mode.emplace(); })
      .def("__exit__", [](ModeScope& scope, const py::args&) { scope.mode.reset(); });

  py::class_<Operator, std::shared_ptr<Operator>>(module, "Operator")
      .def_readonly("variant", &Operator::variant)
      .def_readonly("scratch_bytes", &Operator::scratch_bytes);

  module.def("aligned_empty", aligned_empty, "shape"_a, "dtype"_a);
  module.def("saturate_fma",
             [](const Target& target, Size rounds) { return kernels_for<GemmKernels>(target).saturate_fma(rounds); });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  bind_runtime(module);
  bind_program(module);
  bind_elementwise(module);
  bind_movement(module);
  bind_resampling(module);
  bind_reorder(module);
  bind_normalization(module);
  bind_layer_norm(module);
  bind_reduction(module);
  bind_convolution(module);
  bind_products(module);
  bind_quantized(module);
  bind_rnn(module);
}

}  // namespace armnn_py
