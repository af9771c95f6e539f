// Checks the records that kernels declare, as they are read from a recipe. A kernel's header cannot throw.
#pragma once

namespace armnn_py {

void check_fields(const struct ByteEncoding& encoding);
void check_fields(const struct ByteRange& range);
void check_fields(const struct FixedFactor& factor);

}  // namespace armnn_py
