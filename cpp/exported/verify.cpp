#include "exported/verify.hpp"

#include <sys/utsname.h>

namespace armnn_py::exported {
namespace {

// A layer of the recording has the number of steps that lead to its end, and a digest for each of its results.
bool agrees(const Node& layer, Context& context) {
  const Size steps = layer.field<Size>("steps");
  expect(steps >= 0, "a layer has fewer than no steps");
  if (context.advance(steps) != steps) return false;
  return std::ranges::all_of(layer.field<Node::List>("results"), [&](const Node& result) {
    const Bytes memory = context.execution().memory(result.field<Size>("buffer"));
    const Size offset = result.field<Size>("offset"), bytes = result.field<Size>("bytes");
    if (offset < 0 || bytes < 0 || bytes > std::ssize(memory) - offset) return false;
    const DataType& type = DataType::named(result.field<std::string>("type"));
    return digest(type, memory.subspan(offset, bytes)) == result.field<std::string>("digest");
  });
}

bool agrees(const Node& recorded, const Tensor& output) {
  const auto size_of = [](const Node& size) { return size.as<Size>("shape"); };
  return std::ranges::equal(recorded.field<Node::List>("shape"), output.shape, {}, size_of) &&
         digest(*output.type, output.bytes) == recorded.field<std::string>("digest");
}

std::string circumstances(const Model& model) {
  const Node& description = model.file.description;
  utsname system{};
  uname(&system);
  std::string text = " Recorded by armnn_py " + description.field<std::string>("release") + "; this is " + release() +
                     " on " + system.machine + " with " + name_of(model.target.isa) + ".";
  if (const Size then = description.field<Size>("arithmetic"); then != arithmetic_version) {
    text += " The arithmetic has changed from version " + std::to_string(then) + " to " +
            std::to_string(arithmetic_version) + ", so the same bits are not promised.";
  }
  return text;
}

}  // namespace

std::vector<Tensor> recorded_inputs(const Contents& file) {
  const Node& recording = file.description["recording"];
  require(!recording.is_null(), "the file has no recording; `armnn-py export --record` adds one");
  std::vector<Tensor> inputs;
  for (const Node& input : recording.field<Node::List>("inputs")) inputs.push_back(tensor_in(file, input));
  return inputs;
}

Verdict verify(const Model& model, Context& context) {
  for (Size index = 0; const Tensor& input : recorded_inputs(model.file)) context.set_input(index++, input);
  context.reset_state();
  const Node& recording = model.file.description["recording"];
  const Node::List &layers = recording.field<Node::List>("layers"), &outputs = recording.field<Node::List>("outputs");
  const std::vector<Port>& ports = model.interface.outputs;
  expect(outputs.size() == ports.size(), "its recording has other outputs than its model");
  try {
    context.run([&] {
      for (Size number = 1; const Node& layer : layers) {
        if (!agrees(layer, context)) {
          // What follows from a wrong result might fail, or never end.
          throw Verdict{false,
                        "The first layer that differs is " + in_quotes(layer.field<std::string>("name")) + " (" +
                            layer.field<std::string>("workload") + "), number " + std::to_string(number) + " of " +
                            std::to_string(layers.size()) + "." + circumstances(model),
                        layer.field<std::string>("name")};
        }
        ++number;
      }
    });
  } catch (const Verdict& verdict) {
    return verdict;
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (agrees(outputs[i], context.output(i))) continue;
    return {false, "The layers agree, but output " + in_quotes(ports[i].name) + " differs." + circumstances(model)};
  }
  return {true, "bit-identical: " + std::to_string(layers.size()) + " layer(s) and " + std::to_string(outputs.size()) +
                    " output(s)." + circumstances(model)};
}

}  // namespace armnn_py::exported
