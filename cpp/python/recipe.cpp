// Makes a Recipe of Python's objects, and tells Python the types of the specs.
#include "python/bindings.hpp"
#include "runtime/registry.hpp"

namespace armnn_py {
namespace {

using Kind = ValueType::Kind;

Value value_of(py::handle object, const ValueType& type);

Value default_of(const ValueType& type) {
  if (type.kind == Kind::optional) return {};
  return type.kind == Kind::list ? Value{Value::List{}} : Value{0};
}

Value record_of(py::handle object, const ValueType& type) {
  const py::dict given = object.attr("__dict__");
  Value::List fields;
  std::size_t taken = 0;
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    const py::handle field = PyDict_GetItemString(given.ptr(), type.members[i].c_str());
    if (!field && !type.parts[i].has_default()) throw py::type_error(type.name + " lacks " + type.members[i]);
    fields.push_back(field ? value_of(field, type.parts[i]) : default_of(type.parts[i]));
    taken += bool(field);
  }
  if (taken != given.size()) throw py::type_error(type.name + " has no such field: " + std::string(py::repr(object)));
  return {std::move(fields)};
}

Size size_of(py::handle object) {
  int overflow = 0;
  const Size size = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (size == -1 && PyErr_Occurred()) throw py::error_already_set();
  require(overflow == 0, "a size is beyond 2^63");
  return size;
}

Value value_of(py::handle object, const ValueType& type) {
  if (object.is_none() && type.has_default()) return default_of(type);
  switch (type.kind) {
    case Kind::flag:
      return {int(object.cast<bool>())};
    case Kind::integer:
      return {object.cast<int>()};
    case Kind::size:
      return {size_of(object)};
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
      for (const py::handle item : object) items.push_back(value_of(item, type.parts[0]));
      return {std::move(items)};
    }
    case Kind::optional:
      return value_of(object, type.parts[0]);
    case Kind::record:
      break;
  }
  return record_of(object, type);
}

// The memory of an array, which it keeps alive. Python's objects hold the last copy, so that goes with the GIL held.
std::shared_ptr<std::byte> memory_of(const py::array& array) {
  require(array.flags() & py::array::c_style, "a constant is not contiguous");
  return {std::make_shared<py::array>(array), static_cast<std::byte*>(const_cast<void*>(array.data()))};
}

using Ports = std::vector<std::pair<std::string, Size>>;
using Operands = std::vector<std::pair<Size, Size>>;
using StepFields = std::tuple<py::object, Operands, Operands, Size, std::string>;

template <class To, class Pair>
std::vector<To> from_pairs(const std::vector<Pair>& pairs) {
  std::vector<To> result;
  for (const auto& [first, second] : pairs) result.push_back({first, second});
  return result;
}

Recipe recipe_of(const Ports& inputs, const Ports& outputs, const std::vector<py::array>& constants,
                 Sizes temporary_bytes, const std::vector<StepFields>& steps, Size in_place) {
  Recipe recipe{from_pairs<Recipe::Port>(inputs),
                from_pairs<Recipe::Port>(outputs),
                {},
                std::move(temporary_bytes),
                {},
                in_place};
  for (const py::array& constant : constants) recipe.constants.push_back({memory_of(constant), constant.nbytes()});
  for (const auto& [spec, reads, writes, sharers, layer] : steps) {
    const std::string name = spec.is_none() ? "" : spec.attr("operator_name").cast<std::string>();
    recipe.steps.push_back({name, spec.is_none() ? Value{} : record_of(spec, operator_kind(name).spec),
                            from_pairs<Recipe::Operand>(reads), from_pairs<Recipe::Operand>(writes), sharers, layer});
  }
  return recipe;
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

  py::class_<Recipe>(module, "Recipe")
      .def(py::init(&recipe_of), py::kw_only(), "inputs"_a, "outputs"_a, "constants"_a, "temporary_bytes"_a, "steps"_a,
           "in_place"_a)
      .def("__eq__", &Recipe::operator==, py::is_operator());
  py::class_<PackedWeights>(module, "PackedWeights").def(py::init([](const py::function& allocate) {
    return PackedWeights([allocate](Size bytes) { return memory_of(allocate(bytes)); });
  }));
}

}  // namespace armnn_py
