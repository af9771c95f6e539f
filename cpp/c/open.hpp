// Opens exported files without Python.
#pragma once

#include "exported/format.hpp"

namespace armnn_py::exported {

// Maps a regular file, and reads any other, such as a pipe.
Constant bytes_of_file(const std::string& path);
// Verifies and decodes the description, with the FlatBuffers library. The file is aligned to 8 bytes at least.
Contents decode(const Constant& file);

}  // namespace armnn_py::exported
