#include "exported/stored_recipe.hpp"

#include <climits>

#include "runtime/registry.hpp"
#include "runtime/spec.hpp"

namespace armnn_py::exported {
namespace {

using Kind = ValueType::Kind;
using Action = decltype(Recipe::Step::action);
using Name = std::string_view;

// The names that a file has for the fields of a recipe's parts. Both directions follow from these lists.
template <class T, class Visit>
void visit_named(T& x, Visit visit) {
  using Part = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Part, Recipe>) {
    visit("expressions", x.expressions), visit("inputs", x.inputs), visit("outputs", x.outputs);
    visit("temporary_bytes", x.temporary_bytes), visit("steps", x.steps), visit("conditions", x.conditions);
    visit("in_place", x.in_place);
  } else if constexpr (std::is_same_v<Part, Recipe::Port>) {
    visit("label", x.label), visit("bytes", x.bytes), visit("shape", x.shape), visit("rank", x.rank);
    visit("expected", x.expected), visit("updates", x.updates);
  } else if constexpr (std::is_same_v<Part, Recipe::Step>) {
    visit("action", x.action), visit("inputs", x.inputs), visit("outputs", x.outputs), visit("when", x.when);
    visit("layer", x.layer);
  } else if constexpr (std::is_same_v<Part, Recipe::ReadSizes>) {
    visit("variables", x.variables), visit("element_bytes", x.element_bytes);
  } else if constexpr (std::is_same_v<Part, Recipe::Jump>) {
    visit("target", x.target), visit("variables", x.variables), visit("values", x.values);
  } else {
    static_assert(std::is_same_v<Part, Recipe::Condition>);
    visit("step", x.step), visit("holds", x.holds), visit("layer", x.layer), visit("texts", x.texts);
    visit("sizes", x.sizes);
  }
}

const ValueType& size_operations() {
  static const ValueType type = Field<SizeOperation>::type();
  return type;
}

int member_named(const std::string& name, const ValueType& type) {
  const auto found = std::ranges::find(type.members, name);
  if (found == type.members.end()) throw Damaged(type.name + " has no member " + in_quotes(name));
  return int(found - type.members.begin());
}

struct Writer {
  static Node write(Size number) { return {number}; }
  static Node write(const std::string& text) { return {text}; }
  // An open size is a list that holds the place of its expression.
  static Node write(Quantity size) { return size.is_open ? Node{Node::List{write(size.value)}} : write(size.value); }

  // Most have no offset, and are just the buffer's number.
  static Node write(const Recipe::Operand& operand) {
    if (operand.offset_bytes == Quantity{}) return write(operand.buffer);
    return {Node::List{write(operand.buffer), write(operand.offset_bytes)}};
  }

  // The operation's name, and then the operands without the zeros at their end.
  static Node write(const Expression& expression) {
    std::span<const Quantity> operands = expression.operands;
    while (!operands.empty() && operands.back() == Quantity{}) operands = operands.first(operands.size() - 1);
    Node::List items{write(size_operations().members[int(expression.operation)])};
    for (const Quantity operand : operands) items.push_back(write(operand));
    return {std::move(items)};
  }

  static Node write(const Action& action) {
    if (const auto* read = std::get_if<Recipe::ReadSizes>(&action)) return {Node::Map{{"read_sizes", write(*read)}}};
    if (const auto* jump = std::get_if<Recipe::Jump>(&action)) return {Node::Map{{"jump", write(*jump)}}};
    const auto* compute = std::get_if<Recipe::Compute>(&action);
    require(compute, "a step that needs Python cannot be stored");
    return {Node::Map{{"operator", write(compute->operator_name)},
                      {"spec", write(compute->spec, operator_kind(compute->operator_name).spec)},
                      {"in_place", write(compute->in_place)}}};
  }

  static Node write(const Value& value, const ValueType& type) {
    switch (type.kind) {
      case Kind::flag:
        return {content_of<int>(value) != 0};
      case Kind::integer:
        return write(Size(content_of<int>(value)));
      case Kind::size:
        return write(content_of<Quantity>(value));
      case Kind::real:
        return {content_of<double>(value)};
      case Kind::enumeration:
        return write(type.members.at(content_of<int>(value)));
      case Kind::table:
        return {Node::Blob{content_of<std::string>(value)}};
      case Kind::optional:
        return value == Value{} ? Node{} : write(value, type.parts[0]);
      case Kind::list: {
        Node::List items;
        for (const Value& item : content_of<Value::List>(value)) items.push_back(write(item, type.parts[0]));
        return {std::move(items)};
      }
      case Kind::record:
        break;
    }
    Node::Map fields;
    for (std::size_t i = 0; i < type.members.size(); ++i) {
      const Value& field = content_of<Value::List>(value)[i];
      if (type.parts[i].has_default() && field == type.parts[i].default_value()) continue;
      fields.push_back({type.members[i], write(field, type.parts[i])});
    }
    return {std::move(fields)};
  }

  template <class T>
  static Node write(const std::vector<T>& parts) {
    Node::List items;
    for (const T& part : parts) items.push_back(write(part));
    return {std::move(items)};
  }

  template <class T>
  static Node write(const T& part) {
    Node::Map fields;
    visit_named(part, [&](const char* name, const auto& field) { fields.push_back({name, write(field)}); });
    return {std::move(fields)};
  }
};

// `name` is that of the field which is being read, for messages.
struct Reader {
  static void read(const Node& node, Name name, Size& number) { number = node.as<Size>(name); }
  static void read(const Node& node, Name name, std::string& text) { text = node.as<std::string>(name); }

  static void read(const Node& node, Name name, Quantity& size) {
    const auto* place = node.get<Node::List>();
    size.is_open = place && place->size() == 1;
    read(size.is_open ? place->front() : node, name, size.value);
  }

  static void read(const Node& node, Name name, Recipe::Operand& operand) {
    const auto* pair = node.get<Node::List>();
    if (!pair || pair->size() != 2) return read(node, name, operand.buffer);
    read(pair->front(), name, operand.buffer), read(pair->back(), name, operand.offset_bytes);
  }

  static void read(const Node& node, Name name, Expression& expression) {
    const Node::List& items = node.as<Node::List>(name);
    expect(!items.empty() && items.size() <= 1 + std::size(expression.operands), "an expression is malformed");
    expression.operation = SizeOperation(member_named(items[0].as<std::string>(name), size_operations()));
    for (std::size_t i = 1; i < items.size(); ++i) read(items[i], name, expression.operands[i - 1]);
  }

  static void read(const Node& node, Name, Action& action) {
    if (const Node& sizes = node["read_sizes"]; !sizes.is_null())
      return read(sizes, "read_sizes", action.emplace<Recipe::ReadSizes>());
    if (const Node& jump = node["jump"]; !jump.is_null()) return read(jump, "jump", action.emplace<Recipe::Jump>());
    const std::string& name = node.field<std::string>("operator");
    if (!operator_kinds().contains(name)) throw Damaged("there is no operator " + in_quotes(name));
    action =
        Recipe::Compute{name, value_of(node["spec"], name, operator_kind(name).spec), node.field<Size>("in_place")};
  }

  static Value value_of(const Node& node, Name name, const ValueType& type) {
    if (node.is_null() && type.has_default()) return type.default_value();
    switch (type.kind) {
      case Kind::flag:
        return {int(node.as<bool>(name))};
      case Kind::integer: {
        const Size number = node.as<Size>(name);
        if (number < INT_MIN || number > INT_MAX) throw Damaged(in_quotes(name) + " is beyond 32 bits");
        return {int(number)};
      }
      case Kind::size: {
        Quantity size;
        read(node, name, size);
        return {size};
      }
      case Kind::real:
        return {node.as<double>(name)};
      case Kind::enumeration:
        return {member_named(node.as<std::string>(name), type)};
      case Kind::table:
        return {node.as<Node::Blob>(name).bytes};
      case Kind::optional:
        return value_of(node, name, type.parts[0]);
      case Kind::list: {
        Value::List items;
        for (const Node& item : node.as<Node::List>(name)) items.push_back(value_of(item, name, type.parts[0]));
        return {std::move(items)};
      }
      case Kind::record:
        break;
    }
    // To pass over a field would be to compute something else.
    for (const Node::Field& field : node.as<Node::Map>(name)) member_named(field.name, type);
    Value::List fields;
    for (std::size_t i = 0; i < type.members.size(); ++i) {
      fields.push_back(value_of(node[type.members[i]], type.members[i], type.parts[i]));
    }
    return {std::move(fields)};
  }

  template <class T>
  static void read(const Node& node, Name name, std::vector<T>& parts) {
    for (const Node& item : node.as<Node::List>(name)) read(item, name, parts.emplace_back());
  }

  template <class T>
  static void read(const Node& node, Name, T& part) {
    visit_named(part, [&](const char* name, auto& field) { read(node[name], name, field); });
  }
};

}  // namespace

Node describe(const Recipe& recipe) { return Writer::write(recipe); }

Recipe recipe_in(const Contents& file) {
  Recipe recipe{};
  Reader::read(file.description["recipe"], "recipe", recipe);
  for (const Node& constant : file.description.field<Node::List>("constants")) {
    recipe.constants.push_back(file.block(constant));
  }
  for (Size port = 0; port < recipe.first_constant(); ++port) {
    expect(std::ssize(recipe.port(port).shape) <= max_rank, "a rank is above 12");
  }
  return recipe;
}

}  // namespace armnn_py::exported
