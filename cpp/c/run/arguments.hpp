// The command line of armnn-run.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/isa.hpp"
#include "simd/types.hpp"

namespace armnn_py::exported {

extern const char* const usage;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arguments {
  explicit Arguments(std::span<char* const> words);

  std::string command, model, folder;
  std::vector<std::string> inputs;
  Isa isa;
  int threads;
  Size max_memory;
  double seconds = 2;
  std::optional<Size> runs;
};

}  // namespace armnn_py::exported
