#include "runtime/checks.hpp"

namespace armnn_py {

void throw_invalid(const char* message) { throw InvalidArgument(message); }

Size product(std::initializer_list<Size> factors) {
  Size result = 1, is_not_empty = 1;
  for (Size factor : factors) factor == 0 ? is_not_empty = 0 : result = wide_product(result, factor);
  require(result <= Size(1) << 56, "a size is beyond 2^56");
  return result * is_not_empty;
}

Size sum(std::initializer_list<Size> terms) {
  Size result = 0;
  for (Size term : terms) require(!__builtin_add_overflow(result, term, &result), "a size is beyond 2^63");
  return result;
}

}  // namespace armnn_py
