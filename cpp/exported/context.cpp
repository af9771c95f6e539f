#include "exported/context.hpp"

namespace armnn_py::exported {
namespace {

const Port& port_at(const std::vector<Port>& ports, Size index, const std::string& role) {
  if (index >= 0 && index < std::ssize(ports)) return ports[index];
  throw InvalidArgument("there is no " + role + " " + std::to_string(index) + "; the model has " +
                        std::to_string(ports.size()));
}

void check_tensor(const Port& port, const Tensor& tensor, const std::string& role) {
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(role + " " + in_quotes(port.name) + " " + fault);
  };
  if (tensor.type != port.type) refuse(std::string("is ") + tensor.type->name + "; expected " + port.type->name);
  if (std::ranges::any_of(tensor.shape, [](Size size) { return size < 0; })) refuse("has a negative size");
  if (const Size bytes = bytes_for(*tensor.type, tensor.shape); bytes != std::ssize(tensor.bytes)) {
    refuse("has " + std::to_string(tensor.bytes.size()) + " bytes, but its shape needs " + std::to_string(bytes));
  }
}

}  // namespace

Context::Context(const Model& model, std::chrono::milliseconds time_limit)
    : model_(model),
      time_limit_(time_limit),
      execution_(model.program),
      inputs_(model.interface.inputs.size()),
      results_(model.program.recipe().outputs.size()),
      drafts_(results_.size()) {
  reset_state();
}

void Context::set_input(Size index, const Tensor& tensor) {
  const Port& port = port_at(model_.interface.inputs, index, "input");
  check_tensor(port, tensor, "input");
  if (!tensor.bytes.empty() && std::uintptr_t(tensor.bytes.data()) % port.type->bytes != 0) {
    throw InvalidArgument("input " + in_quotes(port.name) + " is not aligned to the size of its elements");
  }
  bind_input(port, tensor);  // which checks its shape
  inputs_[index] = tensor;
}

void Context::set_state(Size index, const Tensor& tensor) {
  const Port& port = port_at(model_.interface.states, index, "state");
  check_tensor(port, tensor, "state");
  bind_input(port, tensor);
  Memory copy(std::ssize(tensor.bytes));
  std::ranges::copy(tensor.bytes, copy.data());
  results_[result_of(port)] = {{port.type, tensor.shape, {copy.data(), tensor.bytes.size()}}, std::move(copy)};
}

void Context::reset_state() {
  for (const Port& port : model_.interface.states) results_[result_of(port)].tensor = port.first;
}

const Tensor& Context::output(Size index) const {
  const Tensor& tensor = results_[result_of(port_at(model_.interface.outputs, index, "output"))].tensor;
  require(tensor.type, "there are no outputs until a run has succeeded");
  return tensor;
}

const Tensor& Context::state(Size index) const {
  return results_[result_of(port_at(model_.interface.states, index, "state"))].tensor;
}

void Context::bind(Size buffer, const Sizes& shape, std::span<const std::byte> bytes) {
  execution_.set_shape(buffer, shape);
  // No step writes to an input.
  execution_.bind(buffer, {const_cast<std::byte*>(bytes.data()), bytes.size()});
}

void Context::bind_input(const Port& port, const Tensor& tensor) {
  if (port.rank < 0) return bind(port.input, tensor.shape, tensor.bytes);
  const Size rank = std::ssize(tensor.shape), highest = std::ssize(model_.program.recipe().port(port.input).shape);
  if (rank > highest) {
    throw InvalidArgument("input " + in_quotes(port.name) + " has rank " + std::to_string(rank) +
                          "; a rank that varies may be at most " + std::to_string(highest));
  }
  Sizes padded(highest, 1);
  std::ranges::copy(tensor.shape, padded.end() - rank);
  bind(port.input, padded, tensor.bytes);
  bind(port.rank, {rank, 0}, {});
}

void Context::run(const std::function<void()>& drive) {
  const Interface& interface = model_.interface;
  deadline_ = std::chrono::steady_clock::now() + time_limit_;
  execution_.start();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!inputs_[i].type) throw InvalidArgument("input " + in_quotes(interface.inputs[i].name) + " is missing");
    bind_input(interface.inputs[i], inputs_[i]);
  }
  for (const Port& port : interface.states) bind_input(port, results_[result_of(port)].tensor);
  for (const Size buffer : interface.options)
    bind(buffer, Sizes(model_.program.recipe().port(buffer).shape.size()), {});
  if (drive) drive();
  advance(INT64_MAX);
  results_.swap(drafts_);
}

Size Context::advance(Size count) {
  Size passed = 0;
  do {
    provide_outputs();
    const auto left = deadline_ - std::chrono::steady_clock::now();
    if (left.count() < 0) throw TimedOut("the run took more than " + std::to_string(time_limit_.count()) + " ms");
    passed += execution_.advance(count - passed, left);
  } while (passed < count && !execution_.is_done());
  return passed;
}

void Context::provide_outputs() {
  execution_.enter();
  while (const auto output = execution_.missing_output()) {
    const DataType& type = *model_.interface.types[output->buffer];
    const Size bytes = bytes_for(type, output->shape);
    expect(bytes == output->bytes, "an output's bytes do not fit its shape");
    auto& [tensor, memory] = drafts_[output->buffer - model_.program.recipe().first_output()];
    if (!memory.data() || memory.size() < bytes) memory = grown(bytes, std::exchange(memory, {}).size());
    tensor.type = &type, tensor.shape = output->shape, tensor.bytes = {memory.data(), std::size_t(bytes)};
    execution_.bind(output->buffer, {memory.data(), std::size_t(bytes)}, true);
  }
}

}  // namespace armnn_py::exported
