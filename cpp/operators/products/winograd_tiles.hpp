// How a convolution's outputs are cut into Winograd's tiles, which are numbered along their lines.
#pragma once

#include "operators/products/convolution_geometry.hpp"

namespace armnn_py {

// The outputs of a tile lie one dilation apart, so the axis has that many interleaved phases.
struct TileAxis {
  TileAxis(const ConvolutionAxis& axis, Size tile)
      : side(axis.kernel == 1 ? 1 : tile),
        points(axis.kernel == 1 ? 1 : tile + 2),
        outputs(axis.outputs()),
        step(axis.dilation),
        phases(std::min(step, outputs)),
        tiles(ceil_div(ceil_div(outputs, step), side)) {}

  Size first_output(Size phase, Size tile) const { return phase + tile * side * step; }
  // How many outputs `count` tiles have, when the first is `first`. The last phases may have none.
  Size outputs_from(Size first, Size count) const {
    return std::min(count * side, ceil_div(std::max<Size>(outputs - first, 0), step));
  }

  Size side, points, outputs, step, phases, tiles;
};

struct WinogradTiles {
  struct Corner {
    Size sample, top, left;
  };

  WinogradTiles(const ConvolutionGeometry& shape, Size tile)
      : down(shape.height, tile),
        across(shape.width, tile),
        count(product({shape.batch, down.phases, down.tiles, across.phases, across.tiles})),
        points(down.points * across.points) {}

  // The first output of a tile.
  Corner corner_of(Size tile) const {
    const Size line = tile / across.tiles, row = line / across.phases, plane = row / down.tiles;
    return {plane / down.phases, down.first_output(plane % down.phases, row % down.tiles),
            across.first_output(line % across.phases, tile % across.tiles)};
  }

  TileAxis down, across;
  Size count, points;
};

}  // namespace armnn_py
