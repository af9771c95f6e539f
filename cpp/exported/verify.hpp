// Runs an exported model on the inputs that its file has recorded, and compares each layer's digest.
#pragma once

#include "exported/context.hpp"

namespace armnn_py::exported {

struct Verdict {
  bool passed;
  std::string message;
  std::string layer = {};  // the first that differs
};

// In the order of the model's inputs. Throws if the file has no recording.
std::vector<Tensor> recorded_inputs(const Contents& file);
// The context is the model's. It starts from a new state.
Verdict verify(const Model& model, Context& context);

}  // namespace armnn_py::exported
