// Makes a Recipe of Python's objects, and tells Python the types of the specs.
#include "python/bindings.hpp"
#include "runtime/spec.hpp"

namespace armnn_py {
namespace {

using Kind = ValueType::Kind;

// Gives the place of an open size's expression.
using Numbering = const py::function&;

Value value_of(py::handle object, const ValueType& type, Numbering number_of);

Value record_of(py::handle object, const ValueType& type, Numbering number_of) {
  const py::dict given = object.attr("__dict__");
  Value::List fields;
  std::size_t taken = 0;
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    const py::handle field = PyDict_GetItemString(given.ptr(), type.members[i].c_str());
    if (!field && !type.parts[i].has_default()) throw py::type_error(type.name + " lacks " + type.members[i]);
    fields.push_back(field ? value_of(field, type.parts[i], number_of) : type.parts[i].default_value());
    taken += bool(field);
  }
  if (taken != given.size()) throw py::type_error(type.name + " has no such field: " + std::string(py::repr(object)));
  return {std::move(fields)};
}

Quantity size_of(py::handle object, Numbering number_of) {
  if (!PyLong_Check(object.ptr()) &&
      py::isinstance(object, py::module_::import("armnn_py.tensor.dimensions").attr("Dimension"))) {
    return {number_of(object).cast<Size>(), true};
  }
  int overflow = 0;
  const Size size = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (size == -1 && PyErr_Occurred()) throw py::error_already_set();
  require(overflow == 0, "a size is beyond 2^63");
  return {size};
}

Value value_of(py::handle object, const ValueType& type, Numbering number_of) {
  if (object.is_none() && type.has_default()) return type.default_value();
  switch (type.kind) {
    case Kind::flag:
      return {int(object.cast<bool>())};
    case Kind::integer:
      return {py::int_(py::reinterpret_borrow<py::object>(object)).cast<int>()};
    case Kind::size:
      return {size_of(object, number_of)};
    case Kind::real:
      return {object.cast<double>()};
    case Kind::enumeration:
      return {object.attr("_value_").cast<int>()};
    case Kind::table: {
      const py::array table = object.attr("astype")(type.name, "order"_a = "C", "copy"_a = false);
      return {std::string(static_cast<const char*>(table.data()), table.nbytes())};
    }
    case Kind::list: {
      Value::List items;
      for (const py::handle item : object) items.push_back(value_of(item, type.parts[0], number_of));
      return {std::move(items)};
    }
    case Kind::optional:
      return value_of(object, type.parts[0], number_of);
    case Kind::record:
      break;
  }
  return record_of(object, type, number_of);
}

Recipe::Quantities sizes_of(py::handle objects, Numbering number_of) {
  Recipe::Quantities sizes;
  for (const py::handle object : objects) sizes.push_back(size_of(object, number_of));
  return sizes;
}

Sizes variables_of(py::handle objects, Numbering number_of) {
  Sizes variables;
  for (const py::handle object : objects) variables.push_back(number_of(object).cast<Size>());
  return variables;
}

// The fields are those of the classes in armnn_py/program/recipe.py.
std::vector<Recipe::Port> ports_of(const std::vector<py::tuple>& ports, Numbering number_of) {
  std::vector<Recipe::Port> result;
  for (const py::tuple& port : ports) {
    result.push_back({port[0].cast<std::string>(), size_of(port[1], number_of), sizes_of(port[2], number_of),
                      size_of(port[3], number_of), port[4].cast<std::string>(), port[5].cast<Size>()});
  }
  return result;
}

std::vector<Recipe::Operand> operands_of(py::handle operands, Numbering number_of) {
  std::vector<Recipe::Operand> result;
  for (const py::handle operand : operands) {
    const auto place = py::reinterpret_borrow<py::tuple>(operand);
    result.push_back({place[0].cast<Size>(), size_of(place[1], number_of)});
  }
  return result;
}

// Gathers a recipe, piece by piece.
struct RecipeWriter {
  using Action = decltype(Recipe::Step::action);

  void add(Action action, py::handle inputs, py::handle outputs, py::handle when, std::string layer) {
    recipe.steps.push_back({std::move(action), operands_of(inputs, number_of), operands_of(outputs, number_of),
                            sizes_of(when, number_of), std::move(layer)});
  }

  py::function number_of;
  Recipe recipe = {};
};

void bind_writer(py::module_& module) {
  using Writer = RecipeWriter;
  using Text = const std::string&;
  using Object = py::handle;
  py::class_<Writer>(module, "RecipeWriter")
      .def(py::init<py::function>(), "number_of"_a)
      .def("compute",
           [](Writer& writer, Object spec, Size in_place, Object inputs, Object outputs, Object when, Text layer) {
             const auto name = spec.attr("operator_name").cast<std::string>();
             Recipe::Compute compute{name, record_of(spec, operator_kind(name).spec, writer.number_of), in_place};
             writer.add(std::move(compute), inputs, outputs, when, layer);
           })
      .def("call_back", [](Writer& writer, Object inputs, Object outputs, Object when,
                           Text layer) { writer.add(Recipe::CallBack{}, inputs, outputs, when, layer); })
      .def("read_sizes",
           [](Writer& writer, Object variables, Size element_bytes, Object inputs, Object outputs, Object when,
              Text layer) {
             writer.add(Recipe::ReadSizes{variables_of(variables, writer.number_of), element_bytes}, inputs, outputs,
                        when, layer);
           })
      .def("jump",
           [](Writer& writer, Size target, Object variables, Object values, Object inputs, Object outputs, Object when,
              Text layer) {
             Recipe::Jump jump{target, variables_of(variables, writer.number_of), sizes_of(values, writer.number_of)};
             writer.add(std::move(jump), inputs, outputs, when, layer);
           })
      .def("condition",
           [](Writer& writer, Object holds, Text layer, std::vector<std::string> texts, Object sizes) {
             writer.recipe.conditions.push_back({std::ssize(writer.recipe.steps), size_of(holds, writer.number_of),
                                                 layer, std::move(texts), sizes_of(sizes, writer.number_of)});
           })
      .def("buffers",
           [](Writer& writer, const std::vector<py::tuple>& inputs, const std::vector<py::tuple>& outputs,
              const std::vector<py::array>& constants, Object temporary_bytes, Size in_place) {
             Recipe& recipe = writer.recipe;
             recipe.inputs = ports_of(inputs, writer.number_of), recipe.outputs = ports_of(outputs, writer.number_of);
             for (const py::array& array : constants) recipe.constants.push_back(constant_of(array));
             recipe.temporary_bytes = sizes_of(temporary_bytes, writer.number_of), recipe.in_place = in_place;
           })
      .def("finish",
           [](Writer& writer, const std::vector<std::pair<int, std::vector<std::pair<Size, bool>>>>& expressions) {
             for (const auto& [operation, operands] : expressions) {
               Expression& expression = writer.recipe.expressions.emplace_back(SizeOperation(operation));
               require(operands.size() <= std::size(expression.operands), "an expression has too many operands");
               for (std::size_t i = 0; i < operands.size(); ++i)
                 expression.operands[i] = {operands[i].first, operands[i].second};
             }
             return std::move(writer.recipe);
           });
}

// Each enum and record once, after those that it holds.
void declare(const ValueType& type, py::dict& declared) {
  if (declared.contains(type.name)) return;
  for (const ValueType& part : type.parts) declare(part, declared);
  if (type.kind == Kind::enumeration || type.kind == Kind::record) declared[type.name.c_str()] = type;
}

}  // namespace

void bind_recipe(py::module_& module) {
  py::enum_<Kind>(module, "Kind")
      .value("FLAG", Kind::flag)
      .value("INTEGER", Kind::integer)
      .value("SIZE", Kind::size)
      .value("REAL", Kind::real)
      .value("ENUMERATION", Kind::enumeration)
      .value("TABLE", Kind::table)
      .value("LIST", Kind::list)
      .value("OPTIONAL", Kind::optional)
      .value("RECORD", Kind::record);
  py::class_<ValueType>(module, "ValueType")
      .def_readonly("kind", &ValueType::kind)
      .def_readonly("name", &ValueType::name)
      .def_readonly("members", &ValueType::members)
      .def_readonly("parts", &ValueType::parts)
      .def_property_readonly("has_default", &ValueType::has_default);
  module.def("declared_types", [] {
    py::dict declared;
    for (const auto& [name, kind] : operator_kinds()) declare(kind.spec, declared);
    return py::list(declared.attr("values")());
  });
  module.def("operator_names", [] {
    py::dict names;
    for (const auto& [name, kind] : operator_kinds()) names[kind.spec.name.c_str()] = name;
    return names;
  });

  module.attr("SIZE_OPERATIONS") = Field<SizeOperation>::type().members;

  py::class_<Recipe>(module, "Recipe")
      .def("__eq__", &Recipe::operator==, py::is_operator())
      .def_property_readonly("step_count", [](const Recipe& recipe) { return recipe.steps.size(); });
  bind_writer(module);
}

}  // namespace armnn_py
