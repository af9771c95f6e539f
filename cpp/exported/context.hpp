// The inputs, the outputs, the state and the working memory of one thread's runs of a model.
#pragma once

#include <functional>

#include "exported/model.hpp"
#include "runtime/execution.hpp"

namespace armnn_py::exported {

struct TimedOut : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

inline constexpr std::chrono::milliseconds no_time_limit = std::chrono::years(100);

class Context {
 public:
  // A run that takes longer than `time_limit` is ended between two steps.
  explicit Context(const Model& model, std::chrono::milliseconds time_limit = no_time_limit);

  // The bytes stay the caller's.
  void set_input(Size index, const Tensor& tensor);
  // The bytes are copied.
  void set_state(Size index, const Tensor& tensor);
  void reset_state();

  // If it throws, the outputs and the state are as they were. `drive` may pass the first steps itself, with `advance`.
  void run(const std::function<void()>& drive = {});
  // Returns how many steps it passed, which is less than `count` only at the end.
  Size advance(Size count);
  const Execution& execution() const { return execution_; }

  // These last until the next run is over, so they can be its inputs.
  const Tensor& output(Size index) const;
  const Tensor& state(Size index) const;

 private:
  struct Result {
    Tensor tensor;
    Memory memory;
  };

  void bind(Size buffer, const Sizes& shape, std::span<const std::byte> bytes);
  void bind_input(const Port& port, const Tensor& tensor);
  void provide_outputs();
  Size result_of(const Port& port) const { return port.output - model_.program.recipe().first_output(); }

  const Model& model_;
  const std::chrono::milliseconds time_limit_;
  std::chrono::steady_clock::time_point deadline_;
  Execution execution_;
  std::vector<Tensor> inputs_;
  // For each of the recipe's outputs. A run writes the drafts, and they change places when it has succeeded.
  std::vector<Result> results_, drafts_;
};

}  // namespace armnn_py::exported
