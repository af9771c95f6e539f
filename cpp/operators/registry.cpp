#include "runtime/registry.hpp"

// CMakeLists.txt writes this header. It includes every operator's, and lists X for each `struct XSpec` in them.
#include "operator_list.hpp"
#include "operators/core/kernel_records.hpp"
#include "runtime/spec.hpp"

namespace armnn_py {
namespace {

template <class Spec>
OperatorKind kind_of() {
  const auto make = [](const Target& target, const Value& value, SizeValues sizes) {
    Spec spec{};
    Field<Spec>::read(value, sizes, spec);
    return make_operator(target, std::move(spec));
  };
  return {Field<Spec>::type(), make};
}

}  // namespace

const std::map<std::string, OperatorKind>& operator_kinds() {
#define ARMNN_KIND(Name) {#Name, kind_of<Name##Spec>()},
  static const std::map<std::string, OperatorKind> kinds{ARMNN_FOR_EACH_OPERATOR(ARMNN_KIND)};
  return kinds;
}

}  // namespace armnn_py
