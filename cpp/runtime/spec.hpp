// Reads a spec's struct from its Value, and describes its type. Both follow from the struct's ARMNN_FIELDS.
#pragma once

#include <cstring>
#include <optional>

#include "runtime/operator.hpp"
#include "runtime/value.hpp"

namespace armnn_py {

template <class Content>
const Content& content_of(const Value& value) {
  const Content* content = std::get_if<Content>(&value.content);
  require(content != nullptr, "a spec's field has the wrong type");
  return *content;
}

using DescribeType = ValueType (*)();
// Not templates, since there are hundreds of fields.
ValueType named_type(ValueType::Kind kind, Names names, std::initializer_list<DescribeType> parts = {});
ValueType type_around(ValueType::Kind kind, DescribeType part);
const Value* fields_of(const Value& record, std::size_t count);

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
    field = Table<T>(bytes.size() / sizeof(T));
    if (!field.empty()) std::memcpy(field.data(), bytes.data(), field.size() * sizeof(T));
  }
};

template <class T>
struct Field<std::vector<T>> {
  static ValueType type() { return type_around(ValueType::Kind::list, Field<T>::type); }
  static void read(const Value& value, SizeValues sizes, std::vector<T>& field) {
    const Value::List& items = content_of<Value::List>(value);
    field = std::vector<T>(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) Field<T>::read(items[i], sizes, field[i]);
  }
};

template <class T>
struct Field<std::optional<T>> {
  static ValueType type() { return type_around(ValueType::Kind::optional, Field<T>::type); }
  static void read(const Value& value, SizeValues sizes, std::optional<T>& field) {
    if (!std::holds_alternative<std::monostate>(value.content)) Field<T>::read(value, sizes, field.emplace());
  }
};

template <class T>
  requires requires { T::names; }
struct Field<T> {
  static ValueType type() {
    const auto describe = []<class... Types>(Types&...) {
      return named_type(ValueType::Kind::record, T::names, {Field<Types>::type...});
    };
    return T{}.visit_fields(describe);
  }
  // A record that checks its fields, or derives others from them, does so in `complete`. One that kernels declare
  // has a function `check_fields` instead.
  static void read(const Value& value, SizeValues sizes, T& record) {
    record.visit_fields([&]<class... Types>(Types&... fields) {
      const Value* item = fields_of(value, sizeof...(fields));
      (Field<Types>::read(*item++, sizes, fields), ...);
    });
    if constexpr (requires { record.complete(); }) record.complete();
    if constexpr (requires { check_fields(record); }) check_fields(record);
  }
};

}  // namespace armnn_py
