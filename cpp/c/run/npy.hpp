// Tensors in NumPy's .npy files. A type that NumPy lacks, such as bfloat16, is stored as the unsigned integer of its
// bits.
#pragma once

#include <filesystem>

#include "exported/tensor.hpp"
#include "runtime/memory.hpp"

namespace armnn_py::exported {

struct OwnedTensor {
  Tensor tensor;
  Memory memory;
};

// Throws unless it holds an array of this type.
OwnedTensor read_npy(const std::string& path, const DataType& type);
// As 0.npy, 1.npy and so on. They are moved there only when all are complete.
void write_npy_files(const std::filesystem::path& folder, const std::vector<Tensor>& tensors);

// As Python writes a tuple.
std::string shape_text(const Sizes& shape);

}  // namespace armnn_py::exported
