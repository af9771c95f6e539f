// Searches: for bools that are true, for scores above a threshold, and for boxes that overlap.
#pragma once

#include "simd/types.hpp"

namespace armnn_py {

struct Box {
  float top, left, bottom, right, area;
};

// Each field of many boxes, in an array of its own.
struct Boxes {
  float *top, *left, *bottom, *right, *area;
  Size count;
};

struct SelectionKernels {
  // Any byte but 0 is true.
  Size (*count_true)(const std::uint8_t* bools, Size size);
  // These two write positions, in order, and return how many.
  Size (*find_true)(const std::uint8_t* bools, Size size, Size* positions, Size most);
  Size (*find_above)(const float* scores, Size size, float threshold, std::uint64_t* positions);
  // Whether its intersection over union with any of the others is above the threshold, which is not negative.
  bool (*overlaps)(const Box& box, const Boxes& others, float threshold);
  // The score, times exp(rate * overlap^2) for each of the others, from the last to the first.
  float (*decayed)(float score, const Box& box, const Boxes& others, float rate);
  // Of the first `count` scores in each row, without the NaNs. A zero may have either sign.
  void (*row_maxima)(const float* scores, Size rows, Size stride, Size count, float* maxima);
  // An anchor is (y, x, height, width). The code, divided by the scales, moves it and gives the logarithm of its
  // growth.
  Box (*decoded)(const float* code, const float* anchor, const double* scales);
};

}  // namespace armnn_py
