// What the files of the native module share. armnn_py/_native.pyi declares the same names for Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "runtime/execution.hpp"

namespace armnn_py {

namespace py = pybind11;
using namespace py::literals;

// An uninitialised array that starts on a cache line.
py::array aligned_empty(const Sizes& shape, const py::dtype& type);

// The memory of an array, which it keeps alive. Python's objects hold the last copy, so that goes with the GIL held.
Constant constant_of(const py::array& array);

void bind_exported(py::module_& module);
void bind_recipe(py::module_& module);
void bind_program(py::module_& module);
void bind_dlpack(py::module_& module);

}  // namespace armnn_py
