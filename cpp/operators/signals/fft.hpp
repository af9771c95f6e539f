// The forward transform of complex signals of any length, in n log n operations whose order follows from the length.
//
// A length that is a product of the kernels' radices takes one pass for each. Any other becomes a convolution of such
// a length, by Bluestein's method. The table of the two:
//
//   roots of the length
//   roots of the padded length | chirp | transform of the conjugate chirp, divided by the padded length
#pragma once

#include "kernels/fourier.hpp"
#include "runtime/operator.hpp"

namespace armnn_py {

// table[k] = exp(-2 pi i k / order), for k below `count`. The parts 0 and 1 are exact.
void write_roots(Size order, Size count, Phasor* table);

// The signals, and as much room again. Each step leaves its result in `data`.
struct Workspace {
  Planes data, spare;
  int lanes;

  // Sets the rows from `first` to before `end` to zero.
  void clear(Size first, Size end) const;
  // Between two of these, a forward transform is an inverse one, but for its scale.
  void swap_parts() { std::swap(data.real, data.imaginary); }
};

class Fft {
 public:
  Fft(const FourierKernels& kernels, Size length);

  // How many each plane needs.
  Size rows() const { return padded_; }
  Size table_size() const { return is_direct() ? length_ : length_ + 2 * padded_; }
  bool is_direct() const { return padded_ == length_; }

  // Unless it is direct, this needs a workspace of one lane.
  void write_table(Phasor* table, Workspace space) const;
  void transform(Workspace& space, const Phasor* table) const;

 private:
  void run_passes(Workspace& space, const Phasor* roots) const;

  const FourierKernels& kernels_;
  Size length_, padded_;
};

}  // namespace armnn_py
