// The description in an exported file, once it is decoded: a tree of plain data with named fields.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/checks.hpp"

namespace armnn_py::exported {

// Python raises these as ParseError and as UnsupportedError.
struct Damaged : InvalidArgument {
  explicit Damaged(const std::string& reason) : InvalidArgument("the exported file is damaged: " + reason) {}
};
struct Unsupported : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

inline void expect(bool condition, const char* reason) {
  if (!condition) throw Damaged(reason);
}

inline std::string in_quotes(std::string_view name) { return std::string(1, '\'').append(name).append(1, '\''); }

struct Node {
  struct Blob {
    std::string bytes;
  };
  struct Field;
  using List = std::vector<Node>;
  using Map = std::vector<Field>;

  std::variant<std::monostate, bool, Size, double, std::string, Blob, List, Map> content;

  template <class T>
  const T* get() const {
    return std::get_if<T>(&content);
  }
  template <class T>
  const T& as(std::string_view name) const {
    if (!get<T>()) throw Damaged(in_quotes(name) + " has the wrong type");
    return *get<T>();
  }
  bool is_null() const { return get<std::monostate>(); }

  // A field that is missing is null.
  const Node& operator[](std::string_view name) const;
  template <class T>
  const T& field(std::string_view name) const {
    return (*this)[name].as<T>(name);
  }
};

struct Node::Field {
  std::string name;
  Node value;
};

inline const Node& Node::operator[](std::string_view name) const {
  static const Node null;
  if (!get<Map>()) throw Damaged("there is no record for the field " + in_quotes(name));
  for (const Field& field : *get<Map>()) {
    if (field.name == name) return field.value;
  }
  return null;
}

}  // namespace armnn_py::exported
