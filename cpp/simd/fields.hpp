// Names the members of an enum and the fields of a struct, once. Python's classes and their stubs follow from these
// lists, and so does reading a spec from a recipe: see runtime/spec.hpp.
#pragma once

namespace armnn_py {

struct Names {
  const char* type;
  const char* members;  // with commas between them
};

template <class Enum>
inline constexpr Names enum_names{};

}  // namespace armnn_py

// Defines an enum class. A first member called `none` is Python's None.
#define ARMNN_ENUM(Type, ...)               \
  enum class Type { __VA_ARGS__ };          \
  template <>                               \
  inline constexpr Names enum_names<Type> { \
    #Type, #__VA_ARGS__                     \
  }

// Inside a struct, lists its fields.
#define ARMNN_FIELDS(Type, ...)    \
  template <class Visit>           \
  auto visit_fields(Visit visit) { \
    return visit(__VA_ARGS__);     \
  }                                \
  static constexpr Names names { #Type, #__VA_ARGS__ }
