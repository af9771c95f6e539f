// Random tensors. An element depends on the stream and on its own place alone.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

ARMNN_ENUM(Distribution, uniform, normal);

// output[i] = offset + scale * (number i of the stream), in float32. The two inputs hold the offset and the scale.
struct RandomSpec {
  Distribution distribution;
  Sizes stream;  // any integers, which name it
  Size count;
  ARMNN_FIELDS(RandomSpec, distribution, stream, count);
};
OperatorPointer make_operator(const Target& target, const RandomSpec& spec);

// Draws classes, as int64 [rows, samples], in proportion to the float32 weights [rows, classes].
struct MultinomialSpec {
  Sizes stream;
  Size rows, classes, samples;
  ARMNN_FIELDS(MultinomialSpec, stream, rows, classes, samples);
};
OperatorPointer make_operator(const Target& target, const MultinomialSpec& spec);

}  // namespace armnn_py
