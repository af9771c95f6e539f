#include "runtime/registry.hpp"

// CMakeLists.txt writes this header. It includes every operator's, and lists X for each `struct XSpec` in them.
#include "operator_list.hpp"
#include "operators/core/kernel_records.hpp"
#include "runtime/spec.hpp"

namespace armnn_py {
namespace {

template <class Spec>
OperatorPointer make_from(const Target& target, const Value& value, SizeValues sizes) {
  Spec spec{};
  Field<Spec>::read(value, sizes, spec);
  return make_operator(target, std::move(spec));
}

struct Entry {
  const char* name;
  DescribeType type;
  decltype(OperatorKind::make) make;
};

#define ARMNN_ENTRY(Name) {#Name, Field<Name##Spec>::type, make_from<Name##Spec>},
constexpr Entry entries[] = {ARMNN_FOR_EACH_OPERATOR(ARMNN_ENTRY)};

}  // namespace

const std::map<std::string, OperatorKind>& operator_kinds() {
  static const auto kinds = [] {
    std::map<std::string, OperatorKind> result;
    for (const auto& [name, type, make] : entries) result.emplace(name, OperatorKind{type(), make});
    return result;
  }();
  return kinds;
}

}  // namespace armnn_py
