// The end of an SSD detector. Candidates are taken by falling score until enough are kept, and only their boxes are
// decoded. So the work is little more than one pass over the scores.
#pragma once

#include "runtime/operator.hpp"

namespace armnn_py {

// All is float32. The inputs are the codes [batch, anchors, code_size], the scores [batch, anchors, columns], whose
// last `classes` columns count, and the anchors [anchors, 4]. The outputs have most * labels entries for each sample:
// the boxes, the classes and the scores. A last one has each sample's count.
//
// With `most_of_a_class` 0, an anchor competes with its best score, and fills `labels` entries. Otherwise each class is
// suppressed on its own, and a detection fills one entry. A score must exceed `lowest`.
struct DetectBoxesSpec {
  Size batch, anchors, code_size, columns, classes, most, labels, most_of_a_class;
  double lowest, overlap, scale_y, scale_x, scale_h, scale_w;
  ARMNN_FIELDS(DetectBoxesSpec, batch, anchors, code_size, columns, classes, most, labels, most_of_a_class, lowest,
               overlap, scale_y, scale_x, scale_h, scale_w);
};
OperatorPointer make_operator(const Target& target, const DetectBoxesSpec& spec);

}  // namespace armnn_py
