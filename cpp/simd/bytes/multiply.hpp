// The builds of one instruction set's quantised kernels go by how the CPU multiplies bytes.
#pragma once

namespace armnn_py {

// With a product that widens; with a dot product of four; or with Arm's i8mm, of a 2x8 by an 8x2 matrix.
enum class ByteMultiply { widening, dot, matrix };

}  // namespace armnn_py
