// Cuts regions out of pictures, divides each into bins, and pools a grid of bilinear samples in each bin.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// The inputs are the pictures [batch, height, width, channels] and the regions [regions, 4] in float32, and the picture
// of each region in int64. The output is [regions, output_height, output_width, channels].
struct RoiAlignSpec {
  Size batch, height, width, channels, regions, output_height, output_width;
  Size samples;  // along each axis of a bin, or 0 for one to a pixel
  float scale;
  bool half_pixel, is_max;
  ARMNN_FIELDS(RoiAlignSpec, batch, height, width, channels, regions, output_height, output_width, samples, scale,
               half_pixel, is_max);
};
OperatorPointer make_operator(const Target& target, const RoiAlignSpec& spec);

}  // namespace armnn_py
