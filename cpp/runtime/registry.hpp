// Every native operator, by the name that a recipe calls it.
#pragma once

#include <map>

#include "runtime/operator.hpp"
#include "runtime/value.hpp"

namespace armnn_py {

struct OperatorKind {
  ValueType spec;
  OperatorPointer (*make)(const Target&, const Value& spec, SizeValues);
};

// Defined in operators/registry.cpp.
const std::map<std::string, OperatorKind>& operator_kinds();

inline const OperatorKind& operator_kind(const std::string& name) {
  const auto found = operator_kinds().find(name);
  if (found == operator_kinds().end()) throw InvalidArgument("there is no native operator " + name);
  return found->second;
}

}  // namespace armnn_py
