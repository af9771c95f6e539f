// A block of tiles is transformed, multiplied point by point, and transformed back while it is in cache.
#include "kernels/gemm.hpp"
#include "kernels/winograd.hpp"
#include "operators/convolution.hpp"

namespace armnn_py {
namespace {

// What a block's points may take of the second-level cache: beside the weights if those fit too, else nearly all.
constexpr Size cached_weights = 160 * 1024, block_beside_weights = 32 * 1024, block_alone = 240 * 1024;

class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue, Size tile)
      : Convolution(target, shape, product({(tile + 2) * (tile + 2), matrix_size(shape)}), epilogue,
                    double(shape.output_pixels()) * double(matrix_size(shape)) / 8),
        gemm_(kernels_for<GemmKernels>(target)),
        transforms_(tile == 2 ? kernels_for<WinogradKernels>(target).two : kernels_for<WinogradKernels>(target).four),
        tile_(tile),
        points_((tile + 2) * (tile + 2)),
        across_(ceil_div(shape.width.outputs(), tile)),
        down_(ceil_div(shape.height.outputs(), tile)),
        tiles_(shape.batch * down_ * across_),
        columns_(shape.width.source.indices),
        zeros_(shape.input_channels) {
    variant = tile == 2 ? "winograd_2x2" : "winograd_4x4";
    columns_.resize(across_ * tile + 2, IndexTable::outside);

    const Size channels = std::max(shape.input_channels, shape.output_channels);
    const bool weights_stay = points_ * matrix_size(shape) <= cached_weights;
    const Size fitting = (weights_stay ? block_beside_weights : block_alone) / (points_ * channels);
    Size blocks = ceil_div(tiles_, std::max<Size>(fitting, weights_stay ? 24 : 48));
    // With few blocks, threads share each one, and so each reads only its part of the weights.
    if (blocks >= 2 * threads_ || blocks % threads_ == 0 || weights_stay) {
      block_threads_ = threads_;
      blocks = round_up(blocks, threads_);
    } else {
      point_threads_ = threads_;
    }
    block_tiles_ = ceil_div(tiles_, blocks);
    if (blocks > 4) block_tiles_ = round_up(block_tiles_, channels > 48 ? 6 : 8);
    // An odd number of cache lines, so that a tile's points fall in different sets of the cache.
    point_stride_ = (ceil_div(product({block_tiles_, channels}), 16) | 1) * 16;
    // In turn, each product overwrites the operand of the one before. Side by side they cannot.
    operand_start_ = point_threads_ == 1 ? 1 : points_;
    buffer_ = reserve<float>(product({operand_start_ + points_, point_stride_}), block_threads_);
  }

  Failure run(const Call& call) const override {
    parallel_for(block_threads_, ceil_div(tiles_, block_tiles_), [&](Size block, int worker) {
      const Size first = block * block_tiles_, count = std::min(block_tiles_, tiles_ - first);
      float *products = buffer_.of(call, worker), *operands = products + operand_start_ * point_stride_;
      for_each_run(first, count, [&](Size tile, Size tiles) {
        transform_input(call, tile, tiles, operands + (tile - first) * shape_.input_channels);
      });
      parallel_for(point_threads_, points_, [&](Size point, int) {
        gemm_.multiply({.a = operands + point * point_stride_,
                        .rows = count,
                        .row_stride = shape_.input_channels,
                        .run_length = shape_.input_channels,
                        .panels = call.input(1) + point * matrix_size(shape_),
                        .columns = shape_.output_channels,
                        .output = products + point * point_stride_,
                        .output_stride = shape_.output_channels});
      });
      for_each_run(first, count, [&](Size tile, Size tiles) {
        transform_output(call, tile, tiles, products + (tile - first) * shape_.output_channels);
      });
    });
    return nullptr;
  }

 private:
  static Size matrix_size(const ConvolutionGeometry& shape) {
    return product({shape.input_channels, round_up(shape.output_channels, panel_width)});
  }

  // Calls body(tile, tiles) for each part of a block that lies in one row of tiles.
  template <class Body>
  void for_each_run(Size first, Size count, const Body& body) const {
    const Size top = first / across_;
    parallel_for(point_threads_, ceil_div(first + count, across_) - top, [&](Size row, int) {
      const Size begin = std::max(first, (top + row) * across_);
      body(begin, std::min(first + count, (top + row + 1) * across_) - begin);
    });
  }

  void transform_input(const Call& call, Size tile, Size tiles, float* points) const {
    WinogradInput run{
        {},           columns_.data() + tile % across_ * tile_, zeros_.data(), tiles, shape_.input_channels, points,
        point_stride_};
    const Size sample = tile / across_ / down_, top = tile / across_ % down_ * tile_;
    for (Size y = 0; y < tile_ + 2; ++y) run.rows[y] = shape_.input_row(call.input(0), sample, 0, top + y);
    transforms_.input(run);
  }

  void transform_output(const Call& call, Size tile, Size tiles, const float* points) const {
    const Size rows = shape_.height.outputs(), columns = shape_.width.outputs(), channels = shape_.output_channels;
    const Size sample = tile / across_ / down_, top = tile / across_ % down_ * tile_, left = tile % across_ * tile_;
    const Size offset = ((sample * rows + top) * columns + left) * channels;
    transforms_.output({.points = points,
                        .point_stride = point_stride_,
                        .channels = channels,
                        .rows = std::min(tile_, rows - top),
                        .columns = std::min(tiles * tile_, columns - left),
                        .output = call.output(0) + offset,
                        .row_stride = columns * channels,
                        .bias = call.input(2),
                        .residual = residual_at(call, offset),
                        .activation = epilogue_.activation});
  }

  const GemmKernels& gemm_;
  const WinogradKernels::Transforms& transforms_;
  Size tile_, points_, across_, down_, tiles_;
  std::vector<Size> columns_;
  std::vector<float> zeros_;
  int block_threads_ = 1, point_threads_ = 1;
  Size block_tiles_, point_stride_, operand_start_;
  Scratch<float> buffer_;
};

}  // namespace

std::shared_ptr<Operator> make_winograd_convolution(const Target& target, const ConvolutionGeometry& shape,
                                                    Epilogue epilogue, Size tile) {
  shape.check();
  require(tile == 2 || tile == 4, "a Winograd tile has side 2 or 4");
  require(shape.groups == 1 && shape.depth.source.size() == 1, "Winograd needs two dimensions and one group");
  for (const ConvolutionAxis* axis : {&shape.height, &shape.width}) {
    require(axis->kernel == 3 && axis->stride == 1 && axis->dilation == 1, "Winograd needs a dense 3x3 kernel");
  }
  return std::make_shared<WinogradConvolution>(target, shape, epilogue, tile);
}

}  // namespace armnn_py
