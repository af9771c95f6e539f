// Reads a spec's struct from its Value, and describes its type. Both follow from the struct's ARMNN_FIELDS.
#pragma once

#include <cstring>
#include <optional>
#include <sstream>

#include "runtime/operator.hpp"
#include "runtime/value.hpp"

namespace armnn_py {

template <class Content>
const Content& content_of(const Value& value) {
  const Content* content = std::get_if<Content>(&value.content);
  require(content != nullptr, "a spec's field has the wrong type");
  return *content;
}

inline ValueType named_type(ValueType::Kind kind, Names names) {
  ValueType type{kind, names.type};
  std::istringstream members(names.members);
  for (std::string member; std::getline(members >> std::ws, member, ',');) type.members.push_back(member);
  return type;
}

// Field<T> has `type()`, and `read(value, sizes, field)`, which throws unless the value is of that type. `sizes` are
// the values of the recipe's expressions.
template <class T>
struct Field;

template <class T, class Content, ValueType::Kind kind>
struct NumberField {
  static ValueType type() { return {kind}; }
  static void read(const Value& value, SizeValues, T& field) { field = T(content_of<Content>(value)); }
};
template <>
struct Field<bool> : NumberField<bool, int, ValueType::Kind::flag> {};
template <>
struct Field<int> : NumberField<int, int, ValueType::Kind::integer> {};
template <>
struct Field<Size> {
  static ValueType type() { return {ValueType::Kind::size}; }
  static void read(const Value& value, SizeValues sizes, Size& field) { field = content_of<Quantity>(value).in(sizes); }
};
template <std::floating_point T>
struct Field<T> : NumberField<T, double, ValueType::Kind::real> {};

template <class T>
  requires std::is_enum_v<T>
struct Field<T> {
  static ValueType type() { return named_type(ValueType::Kind::enumeration, enum_names<T>); }
  static void read(const Value& value, SizeValues, T& field) {
    constexpr Size last = std::ranges::count(std::string_view(enum_names<T>.members), ',');
    const int member = content_of<int>(value);
    require(member >= 0 && member <= last, "a spec's enum has no such member");
    field = T(member);
  }
};

template <class T>
struct Field<Table<T>> {
  static ValueType type() {
    const std::string family = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    return {ValueType::Kind::table, family + std::to_string(8 * sizeof(T))};
  }
  static void read(const Value& value, SizeValues, Table<T>& field) {
    const std::string& bytes = content_of<std::string>(value);
    field.resize(bytes.size() / sizeof(T));
    if (!field.empty()) std::memcpy(field.data(), bytes.data(), field.size() * sizeof(T));
  }
};

template <class T>
struct Field<std::vector<T>> {
  static ValueType type() { return {ValueType::Kind::list, {}, {}, {Field<T>::type()}}; }
  static void read(const Value& value, SizeValues sizes, std::vector<T>& field) {
    const Value::List& items = content_of<Value::List>(value);
    field.reserve(items.size());
    for (const Value& item : items) Field<T>::read(item, sizes, field.emplace_back());
  }
};

template <class T>
struct Field<std::optional<T>> {
  static ValueType type() { return {ValueType::Kind::optional, {}, {}, {Field<T>::type()}}; }
  static void read(const Value& value, SizeValues sizes, std::optional<T>& field) {
    if (!std::holds_alternative<std::monostate>(value.content)) Field<T>::read(value, sizes, field.emplace());
  }
};

template <class T>
  requires requires { T::names; }
struct Field<T> {
  static ValueType type() {
    ValueType record = named_type(ValueType::Kind::record, T::names);
    T{}.visit_fields([&]<class... Types>(Types&...) { record.parts = {Field<Types>::type()...}; });
    return record;
  }
  // A record that checks its fields, or derives others from them, does so in `complete`. One that kernels declare
  // has a function `check_fields` instead.
  static void read(const Value& value, SizeValues sizes, T& record) {
    const Value::List& items = content_of<Value::List>(value);
    record.visit_fields([&]<class... Types>(Types&... fields) {
      require(items.size() == sizeof...(fields), "a spec has the wrong number of fields");
      auto item = items.begin();
      (Field<Types>::read(*item++, sizes, fields), ...);
    });
    if constexpr (requires { record.complete(); }) record.complete();
    if constexpr (requires { check_fields(record); }) check_fields(record);
  }
};

}  // namespace armnn_py
