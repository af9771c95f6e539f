#include "exported/model.hpp"

#include <unistd.h>

#include "exported/stored_recipe.hpp"

namespace armnn_py::exported {
namespace {

// One side of a recipe's ports, by their names. Each can be taken once.
class Buffers {
 public:
  Buffers(const Node::List& ports, std::size_t count, std::vector<const DataType*>& types) {
    for (const Node& port : ports) {
      numbers_.emplace(port.field<std::string>("name"), types.size());
      types.push_back(&DataType::named(port.field<std::string>("type")));
    }
    expect(ports.size() == count && numbers_.size() == count, "its recipe has other ports than it names");
  }

  Size take(const std::string& name) {
    const auto found = numbers_.extract(name);
    if (!found) throw Damaged("the port " + in_quotes(name) + " is missing, or is used twice");
    return found.mapped();
  }
  bool are_all_taken() const { return numbers_.empty(); }

 private:
  std::map<std::string, Size> numbers_;
};

Port port_of(const Node& record) {
  Port port{
      record.field<std::string>("name"), &DataType::named(record.field<std::string>("type")), {}, 0, 0, -1, -1, -1, {}};
  if (!record["container"].is_null()) {
    throw Unsupported(in_quotes(port.name) + " is a sequence or an optional; only Python's Model.run takes those");
  }
  for (const Node& size : record.field<Node::List>("shape")) {
    port.shape.push_back(size.get<std::string>() ? -1 : size.as<Size>("shape"));
    expect(port.shape.back() >= -1 && std::ssize(port.shape) <= max_rank, "a port's shape is malformed");
  }
  if (const Node& quantization = record["quantization"]; !quantization.is_null() && quantization["axis"].is_null()) {
    port.scale = quantization.field<double>("scale"), port.zero_point = quantization.field<Size>("offset");
  }
  return port;
}

// The file's tensors count as constants, although they are only mapped.
std::shared_ptr<MemoryLimit> limit_beside(const Contents& file, Size max_memory) {
  const auto limit = std::make_shared<MemoryLimit>(max_memory);
  limit->check_room("the file's tensors", file.data.bytes);
  limit->held += file.data.bytes;
  return limit;
}

}  // namespace

Interface::Interface(const Contents& file, const Recipe& recipe) {
  const auto list = [&](const char* name) -> const Node::List& { return file.description.field<Node::List>(name); };
  Buffers sources(list("input_ports"), recipe.inputs.size(), types);
  Buffers results(list("output_ports"), recipe.outputs.size(), types);
  const auto take = [&](Buffers& side, const std::string& name, const Port& port) {
    const Size buffer = side.take(name);
    expect(types[buffer] == port.type, "a port has two types");
    return buffer;
  };
  for (const Node& record : list("inputs")) {
    Port& port = inputs.emplace_back(port_of(record));
    port.input = take(sources, port.name, port);
    if (!record["rank_port"].is_null()) port.rank = sources.take(record.field<std::string>("rank_port"));
  }
  for (const Node& record : list("outputs")) {
    Port& port = outputs.emplace_back(port_of(record));
    port.output = take(results, port.name, port);
  }
  for (const Node& record : list("states")) {
    Port& port = states.emplace_back(port_of(record));
    const std::string& name = record.field<std::string>("port");
    port.input = take(sources, name, port), port.output = take(results, name, port);
    port.first = tensor_in(file, record["first"]);
    expect(port.first.type == port.type, "a state has two types");
  }
  for (const Node& name : list("options")) options.push_back(sources.take(name.as<std::string>("options")));
  expect(sources.are_all_taken() && results.are_all_taken(), "a port has no use");
}

const char* name_of(Isa isa) {
  return isa == Isa::neon ? "neon" : isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "scalar";
}

Isa isa_named(std::string_view name) {
  std::string names;
  for (const Isa isa : available_isas()) {
    if (name == name_of(isa)) return isa;
    names.append(names.empty() ? "" : ", ").append(name_of(isa));
  }
  throw InvalidArgument("the instruction set is " + in_quotes(name) + "; this CPU runs " + names);
}

Size installed_memory() { return Size(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE); }

Model::Model(Contents contents, const Target& target, Size max_memory)
    : file(std::move(contents)),
      target(target),
      program(recipe_in(file), target, limit_beside(file, max_memory)),
      interface(file, program.recipe()) {}

}  // namespace armnn_py::exported
