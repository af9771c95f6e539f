// A recipe as a file describes it. Operators, fields and the members of enums go by their names.
#pragma once

#include "exported/format.hpp"

namespace armnn_py::exported {

// All but the constants, which the writer of the file places and lists beside it.
Node describe(const Recipe& recipe);
// Its constants lie in the file. A Program checks that its numbers make sense.
Recipe recipe_in(const Contents& file);

}  // namespace armnn_py::exported
