// Exported files. Python encodes and decodes their descriptions, which cross here as dicts, lists and plain values.
#include "exported/stored_recipe.hpp"
#include "exported/verify.hpp"
#include "python/bindings.hpp"

namespace armnn_py {
namespace {

using exported::Contents;
using exported::Node;

Node node_of(py::handle object) {
  if (object.is_none()) return {};
  if (py::isinstance<py::bool_>(object)) return {object.cast<bool>()};
  if (py::isinstance<py::int_>(object)) return {object.cast<Size>()};
  if (py::isinstance<py::float_>(object)) return {object.cast<double>()};
  if (py::isinstance<py::bytes>(object)) return {Node::Blob{object.cast<std::string>()}};
  if (py::isinstance<py::str>(object)) return {object.cast<std::string>()};
  if (py::isinstance<py::dict>(object)) {
    Node::Map fields;
    for (const auto [name, value] : object.cast<py::dict>())
      fields.push_back({name.cast<std::string>(), node_of(value)});
    return {std::move(fields)};
  }
  Node::List items;
  for (const py::handle item : object) items.push_back(node_of(item));
  return {std::move(items)};
}

py::object object_of(const Node& node) {
  const auto convert = []<class T>(const T& content) -> py::object {
    if constexpr (std::is_same_v<T, Node::Map>) {
      py::dict fields;
      for (const auto& [name, value] : content) fields[name.c_str()] = object_of(value);
      return fields;
    } else if constexpr (std::is_same_v<T, Node::List>) {
      py::list items;
      for (const Node& item : content) items.append(object_of(item));
      return items;
    } else if constexpr (std::is_same_v<T, Node::Blob>) {
      return py::bytes(content.bytes);
    } else {
      return py::cast(content);
    }
  };
  return std::visit(convert, node.content);
}

py::array array_of(const Constant& constant) {
  const py::capsule owner(new Constant(constant), [](void* x) { delete static_cast<Constant*>(x); });
  const auto* const start = reinterpret_cast<const std::uint8_t*>(constant.data.get());
  py::array_t<std::uint8_t> array(constant.bytes, start, owner);
  array.attr("setflags")(false);
  return array;
}

}  // namespace

void bind_exported(py::module_& parent) {
  using namespace exported;
  py::class_<Contents>(parent, "Exported")
      .def(py::init([](py::handle description, const py::array& data) {
        return Contents(node_of(description), constant_of(data));
      }))
      .def("field", [](const Contents& file, const std::string& name) { return object_of(file.description[name]); })
      .def("block", [](const Contents& file, py::handle record) { return array_of(file.block(node_of(record))); })
      .def("recipe", recipe_in)
      .def("verify",
           [](const Contents& file, const Target& target, Size max_memory) {
             const Model model(file, target, max_memory);
             Context context(model);
             const py::gil_scoped_release unlocked;
             const Verdict verdict = verify(model, context);
             return std::tuple(verdict.passed, verdict.layer, verdict.message);
           })
      .def_static("parts_of",
                  [](const py::array& file) {
                    const Parts parts = parts_of(constant_of(file));
                    return std::pair(array_of(parts.description), array_of(parts.data));
                  })
      .def_static("describe", [](const Recipe& recipe) { return object_of(describe(recipe)); })
      .def_static("constants_of",
                  [](const Recipe& recipe) {
                    py::list arrays;
                    for (const Constant& constant : recipe.constants) arrays.append(array_of(constant));
                    return arrays;
                  })
      .def_static("digest", [](const std::string& type, const py::array& array) {
        return digest(DataType::named(type), constant_of(array).span());
      });
  const py::object type = parent.attr("Exported");
  type.attr("MAGIC") = py::bytes(magic);
  type.attr("ALIGNMENT") = alignment;
  type.attr("FORMAT") = format_version();
  type.attr("ARITHMETIC") = arithmetic_version;
  type.attr("RELEASE") = release();
  type.attr("MAX_DESCRIPTION_BYTES") = max_description_bytes;
  type.attr("MAX_NESTING") = max_nesting;
}

}  // namespace armnn_py
