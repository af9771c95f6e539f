// Changes the fields of a file that still decodes. Changed bytes alone would seldom get past the verifier.
#include <flatbuffers/flexbuffers.h>

#include <cmath>
#include <random>

#include "c/open.hpp"
#include "runtime/registry.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t bytes, std::size_t most);

namespace {

using namespace armnn_py;
using namespace armnn_py::exported;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  Size below(Size end) { return Size(random_() % end); }

  // Half of the changes go to the specs.
  void mutate(Node& description) {
    std::vector<Node*> nodes, actions;
    gather(description, nodes);
    std::ranges::copy_if(nodes, std::back_inserter(actions), [](const Node* node) {
      return node->get<Node::Map>() && (*node)["operator"].get<std::string>() && (*node)["spec"].get<Node::Map>();
    });
    if (actions.empty() || below(2) == 0) return change(*pick(nodes), nodes);
    Node& action = *pick(actions);
    const auto kind = operator_kinds().find(*action["operator"].get<std::string>());
    if (kind == operator_kinds().end()) return;
    std::vector<std::pair<Node*, const ValueType*>> fields;
    gather_typed(const_cast<Node&>(action["spec"]), kind->second.spec, fields);
    const auto [field, type] = pick(fields);
    // Sizes that must agree change together.
    if (const Size* number = field->get<Size>(); number && below(3) == 0) {
      const Size old = *number, changed = near(old);
      for (const auto& [other, _] : fields) {
        if (other->get<Size>() && *other->get<Size>() == old && below(4) > 0) *other = {changed};
      }
    } else if (field->is_null() || field->get<std::string>()) {
      *field = invented(*type);
    } else {
      change(*field, {pick(fields).first});
    }
  }

 private:
  template <class List>
  typename List::value_type pick(const List& list) {
    return std::data(list)[below(std::ssize(list))];
  }

  static void gather(Node& node, std::vector<Node*>& nodes) {
    nodes.push_back(&node);
    if (auto* items = std::get_if<Node::List>(&node.content)) {
      for (Node& item : *items) gather(item, nodes);
    } else if (auto* fields = std::get_if<Node::Map>(&node.content)) {
      for (Node::Field& field : *fields) gather(field.value, nodes);
    }
  }

  // The fields that are left out are added, as nulls.
  static void gather_typed(Node& node, const ValueType& type, std::vector<std::pair<Node*, const ValueType*>>& found) {
    if (type.kind == ValueType::Kind::optional) return gather_typed(node, type.parts[0], found);
    found.emplace_back(&node, &type);
    if (auto* items = std::get_if<Node::List>(&node.content); items && type.kind == ValueType::Kind::list) {
      for (Node& item : *items) gather_typed(item, type.parts[0], found);
    } else if (auto* fields = std::get_if<Node::Map>(&node.content); fields && type.kind == ValueType::Kind::record) {
      for (const std::string& name : type.members) {
        if (std::ranges::count(*fields, name, &Node::Field::name) == 0) fields->push_back({name, {}});
      }
      for (std::size_t i = 0; i < type.members.size(); ++i) {
        gather_typed(const_cast<Node&>(node[type.members[i]]), type.parts[i], found);
      }
    }
  }

  Node invented(const ValueType& type) {
    using enum ValueType::Kind;
    if (type.kind == flag) return {true};
    if (type.kind == real) return {0.5};
    if (type.kind == enumeration) return {pick(type.members)};
    if (type.kind == table) return {Node::Blob{std::string(8 * below(4), '\0')}};
    if (type.kind == optional) return below(2) ? invented(type.parts[0]) : Node{};
    if (type.kind == list) return {Node::List(1 + below(3), invented(type.parts[0]))};
    if (type.kind != record) return {below(4)};
    Node::Map fields;
    for (std::size_t i = 0; i < type.members.size(); ++i) fields.push_back({type.members[i], invented(type.parts[i])});
    return {std::move(fields)};
  }

  Size near(Size old) {
    const std::uint64_t own = old, power = std::uint64_t(1) << below(64);
    const std::uint64_t usual[] = {0, 1, own + 1, own - 1, own * 2, own + 16, random_() % 10, random_() % 70};
    const std::uint64_t odd[] = {-own, -1ul, power, power - 1, -power, INT32_MAX, INT64_MAX, random_() % 5000};
    return (below(4) ? usual : odd)[below(8)];
  }

  void change(Node& node, const std::vector<Node*>& others) {
    auto& content = node.content;
    if (below(30) == 0) return void(node = Node(*pick(others)));
    if (Size* number = std::get_if<Size>(&content)) {
      *number = near(*number);
    } else if (bool* flag = std::get_if<bool>(&content)) {
      *flag = !*flag;
    } else if (double* real = std::get_if<double>(&content)) {
      *real = pick(std::array<double, 9>{0, -*real, *real * 64, *real / 64, 1e-300, 1e30, 1e300, HUGE_VAL, NAN});
    } else if (auto* blob = std::get_if<Node::Blob>(&content)) {
      std::string& bytes = blob->bytes;
      if (bytes.size() < 8 || below(3) == 0) return bytes.resize(below(2) ? 8 * below(9) : 2 * bytes.size() % 65536);
      const Size number = near(below(40)), width = 4 << below(2);
      std::memcpy(&bytes[below(std::ssize(bytes) / width) * width], &number, width);
    } else if (auto* items = std::get_if<Node::List>(&content)) {
      if (items->empty()) return items->push_back({below(8)});
      const auto place = items->begin() + below(std::ssize(*items));
      below(2) ? items->erase(place) : items->insert(place, pick(*items));
    } else if (const Node& other = *pick(others); other.content.index() == content.index() || below(8) == 0) {
      node = Node(other);
    }
  }

  std::mt19937 random_;
};

void encode(const Node& node, flexbuffers::Builder& out) {
  if (const auto* fields = node.get<Node::Map>()) {
    out.Map([&] {
      for (const auto& [name, value] : *fields) out.Key(name), encode(value, out);
    });
  } else if (const auto* items = node.get<Node::List>()) {
    out.Vector([&] {
      for (const Node& item : *items) encode(item, out);
    });
  } else if (const auto* blob = node.get<Node::Blob>()) {
    out.Blob(blob->bytes.data(), blob->bytes.size());
  } else if (const auto* text = node.get<std::string>()) {
    out.String(*text);
  } else if (const auto* real = node.get<double>()) {
    out.Double(*real);
  } else if (const auto* number = node.get<Size>()) {
    out.Int(*number);
  } else {
    node.is_null() ? out.Null() : out.Bool(*node.get<bool>());
  }
}

std::string file_of(const Contents& contents) {
  flexbuffers::Builder builder;
  encode(contents.description, builder);
  builder.Finish();
  const Size sizes[] = {Size(builder.GetSize()), contents.data.bytes};
  std::string file = std::string(magic).append(reinterpret_cast<const char*>(sizes), sizeof sizes);
  file.resize(alignment);
  file.append(builder.GetBuffer().begin(), builder.GetBuffer().end());
  file.resize(round_up(std::ssize(file) + 1, alignment));
  return file.append(reinterpret_cast<const char*>(contents.data.data.get()), contents.data.bytes);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t bytes, std::size_t most, unsigned seed) {
  Mutator mutator(seed);
  if (bytes == 0 || mutator.below(50) == 0) return LLVMFuzzerMutate(data, bytes, most);
  if (mutator.below(8) == 0) {
    // In place, so that the header still has the right sizes.
    const std::size_t start = mutator.below(bytes), count = std::min<std::size_t>(bytes - start, 16);
    LLVMFuzzerMutate(data + start, count, count);
    return bytes;
  }
  try {
    Contents contents = decode({{std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(data)}, Size(bytes)});
    for (Size changes = 1 + mutator.below(2); changes > 0; --changes) mutator.mutate(contents.description);
    const std::string file = file_of(contents);
    return file.size() <= most ? file.copy(reinterpret_cast<char*>(data), most) : bytes;
  } catch (const InvalidArgument&) {
    return LLVMFuzzerMutate(data, bytes, most);
  }
}
