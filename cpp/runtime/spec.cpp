#include "runtime/spec.hpp"

#include <sstream>

namespace armnn_py {

ValueType named_type(ValueType::Kind kind, Names names, std::initializer_list<DescribeType> parts) {
  ValueType type{kind, names.type};
  std::istringstream members(names.members);
  for (std::string member; std::getline(members >> std::ws, member, ',');) type.members.push_back(member);
  for (DescribeType part : parts) type.parts.push_back(part());
  return type;
}

ValueType type_around(ValueType::Kind kind, DescribeType part) { return {kind, {}, {}, {part()}}; }

const Value* fields_of(const Value& record, std::size_t count) {
  const Value::List& items = content_of<Value::List>(record);
  require(items.size() == count, "a spec has the wrong number of fields");
  return items.data();
}

}  // namespace armnn_py
