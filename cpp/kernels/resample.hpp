// Gathering and blending along the rows and columns of a plane. Tables say what to read, so no convention shows here.
//
// A blended element is one chain of fused multiply-adds through its taps in order, whether it is made by lanes or by
// pixels. That choice may therefore follow the width of a vector.
#pragma once

#include <cstddef>

#include "simd/types.hpp"

namespace armnn_py {

// Position p blends indices[t] with weights[t], for each t from starts[p] to before starts[p + 1].
struct Taps {
  Size positions;
  const Size* starts;
  const Size* indices;
  const float* weights;
};

// How one tap of a vector of outputs reaches its sources.
enum class Reach {
  short_row,    // the whole row is less than a vector: load it and permute
  one_window,   // load a vector and permute
  two_windows,  // load two and permute
  gather,       // or for two taps that are neighbours, load each lane's pair by itself and permute
};

// Taps that are laid out for whole vectors of outputs. Vector v has the taps from starts[v] to before starts[v + 1],
// and at least one.
struct LaneTaps {
  Size input_length, output_length;
  const Size* starts;
  const std::int32_t* windows;  // for each tap, or pair that shares them, where each of its loads begins
  const std::int32_t* lanes;    // for each tap, a vector of lanes of those windows; without any, indices into the row
  const float* weights;         // for each tap, a vector, with 0 in the lanes that have run out of taps
};

// An 8-bit result is round((blend - input_offset) * ratio) + output_offset, saturated.
struct SampleScaling {
  float input_offset = 0, ratio = 1, output_offset = 0;
  bool ties_away = false;  // or else to even
  ARMNN_FIELDS(SampleScaling, input_offset, ratio, output_offset, ties_away);
};

// Output row i, of `count`, is made from the input row numbered rows[i]. Rows are dense.
struct PickedRows {
  const std::byte* input;
  const Size* rows;
  Size count;
  std::byte* output;
};

// A few adjacent output rows that blend the same two input rows.
struct RowGroup {
  static constexpr int most_outputs = 4;

  Size sources[2], first_output;
  int output_count;
  float weights[most_outputs][2];
};

// Part of one float32 plane. Rows are dense.
struct RowGroups {
  const RowGroup *begin, *end;
  const float* input;
  float* output;
  Size input_length, output_length;
  bool streams;  // the rows start on cache lines, and are to be written past the caches
};

struct ResampleKernels {
  int width;

  // Blends `count` rows of `length` elements. By ElementType: from that type to float32, and from float32 to that type.
  using BlendRows = void (*)(const void* const* rows, const float* weights, Size count, Size length,
                             const SampleScaling&, void* output);
  BlendRows blend_rows_from[5], blend_rows_to[5];
  // Blends within a row of pixels, each of `block` elements.
  void (*blend_pixels)(const Taps&, Size block, const float* input, float* output);
  // The same for narrow pixels, by Reach.
  void (*blend_lanes[4])(const LaneTaps&, const float* input, float* output);

  // Columns, then rows, in one sweep. Every position has exactly two taps, which in LaneTaps share their windows.
  void (*bilinear_pixels)(const Taps&, Size block, const RowGroups&);
  void (*bilinear_lanes[4])(const LaneTaps&, const RowGroups&);

  // Copies each position's one source. By the base-2 logarithm of an element's bytes, then by Reach, but for a gather.
  // With `fill`, a lane that has no tap takes those bits.
  using PickLanes = void (*)(const LaneTaps&, const std::int32_t* fill, const PickedRows&);
  PickLanes pick_lanes[3][3];
  void (*pick_pixels)(const Size* indices, Size positions, Size input_size, Size block_bytes, const PickedRows&);
};

}  // namespace armnn_py
