// What the files of the native module share. armnn_py/_native.pyi declares the same names for Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "runtime/operator.hpp"

namespace armnn_py {

namespace py = pybind11;
using namespace py::literals;

using Sizes = std::vector<Size>;

template <class T>
using operator_class = py::class_<T, Operator, std::shared_ptr<T>>;

// An array's elements, without a Python object for each.
template <class T>
std::vector<T> to_vector(const py::array_t<T, py::array::c_style>& array) {
  return {array.data(), array.data() + array.size()};
}

// An uninitialised array that starts on a cache line.
py::array aligned_empty(const Sizes& shape, const py::dtype& type);

void bind_program(py::module_& module);
void bind_elementwise(py::module_& module);
void bind_movement(py::module_& module);
void bind_resampling(py::module_& module);
void bind_reorder(py::module_& module);
void bind_normalization(py::module_& module);
void bind_layer_norm(py::module_& module);
void bind_reduction(py::module_& module);
void bind_convolution(py::module_& module);
void bind_products(py::module_& module);
void bind_quantized(py::module_& module);
void bind_rnn(py::module_& module);

}  // namespace armnn_py
