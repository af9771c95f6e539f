// A spec as a recipe holds it: a tree of plain data, and the type that gives the tree its names.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "runtime/expression.hpp"

namespace armnn_py {

// Only a Size can be open, and it is held as a Quantity. Flags, enums and other integers are an int, a table is
// its bytes, and a record is the list of its fields.
struct Value {
  using List = std::vector<Value>;
  std::variant<std::monostate, int, Quantity, double, std::string, List> content;

  bool operator==(const Value&) const = default;
};

struct ValueType {
  enum class Kind { flag, integer, size, real, enumeration, table, list, optional, record };

  Kind kind;
  std::string name = {};                  // of an enum or a record, or NumPy's for a table's entries
  std::vector<std::string> members = {};  // of an enum or a record
  std::vector<ValueType> parts = {};      // a record's fields, or what a list or an optional holds

  // Whether a field of this type may be left out. It is then false, empty or none.
  bool has_default() const {
    return kind == Kind::flag || kind == Kind::list || kind == Kind::optional ||
           (kind == Kind::enumeration && members[0] == "none");
  }
  Value default_value() const {
    if (kind == Kind::optional) return {};
    return kind == Kind::list ? Value{Value::List{}} : Value{0};
  }
};

}  // namespace armnn_py
