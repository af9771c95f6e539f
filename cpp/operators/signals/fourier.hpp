// Discrete Fourier transforms of whole signals, or of their frames, in float32.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

struct FourierTransform {
  Size length;
  Size parts;  // of a sample: 1 if it is real, or 2
  bool inverse;
  // Forward, only the bins up to length / 2 are written. Inverse, only those are read, and the result is real.
  bool onesided;
  ARMNN_FIELDS(FourierTransform, length, parts, inverse, onesided);
  void complete() const { require(parts == 1 || parts == 2, "a sample has neither 1 nor 2 parts"); }
};

// Writes the roots of unity that a transform needs, and then zeros. It has no input.
// They take at most 2 floats for each sample if the length has no prime factor above 7, and else at most 12.
struct FourierTableSpec {
  FourierTransform transform;
  Size floats;
  ARMNN_FIELDS(FourierTableSpec, transform, floats);
};
OperatorPointer make_operator(const Target& target, const FourierTableSpec& spec);

// The inputs are the signals [rows, samples, parts], the table, and perhaps a window of the transform's length.
// The output is [rows, frames, bins, parts]. Samples beyond a row's end are zero.
struct FourierSpec {
  FourierTransform transform;
  Size rows, samples, frames, frame_step;
  bool has_window;
  ARMNN_FIELDS(FourierSpec, transform, rows, samples, frames, frame_step, has_window);
};
OperatorPointer make_operator(const Target& target, const FourierSpec& spec);

}  // namespace armnn_py
