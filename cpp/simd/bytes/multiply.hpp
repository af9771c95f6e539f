// The builds of one instruction set's quantised kernels go by how the CPU multiplies bytes.
#pragma once

namespace armnn_py {

// With a product that widens; with a dot product of four; with Arm's i8mm, of a 2x8 by an 8x2 matrix; or with AVX2's
// sums of two products in 16 bits. The last two are builds of the products alone.
enum class ByteMultiply { widening, dot, matrix, paired };

}  // namespace armnn_py
