// The layout of an exported file, its versions and its limits. docs/exported-format.md defines them.
//
//   | magic | bytes of the description | bytes of the data | zeros to 64 | description | zeros | data |
//
// The description is a FlexBuffer. At least one zero follows it, and the data starts at a multiple of 64.
#pragma once

#include "exported/node.hpp"
#include "runtime/recipe.hpp"

namespace armnn_py::exported {

inline constexpr std::string_view magic = "\211ANNX\r\n\032";
inline constexpr Size alignment = 64;
inline constexpr Size max_description_bytes = 256 << 20, max_nesting = 16, max_name_bytes = 64, max_rank = 12;

// It goes up when a release gives other bits for the same file.
inline constexpr Size arithmetic_version = 1;
// It goes up with each migration in format.cpp.
Size format_version();
const char* release();

struct Parts {
  Constant description, data;
};
Parts parts_of(const Constant& file);

struct Contents {
  // Refuses what a newer release wrote, and brings what an older one wrote up to date.
  Contents(Node decoded, Constant data);

  // The part of the data that a record names by its fields `offset` and `bytes`.
  Constant block(const Node& record) const;

  Node description;
  Constant data;
};

}  // namespace armnn_py::exported
