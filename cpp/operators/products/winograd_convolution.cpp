// A block of tiles is transformed, multiplied point by point, and transformed back while it is in cache.
#include "kernels/gemm.hpp"
#include "kernels/winograd.hpp"
#include "operators/products/convolution.hpp"
#include "operators/products/unfolded_input.hpp"
#include "operators/products/winograd_repair.hpp"
#include "operators/products/winograd_tiles.hpp"

namespace armnn_py {
namespace {

// What a block's points may take of the second-level cache: beside the weights if those fit too, else nearly all.
constexpr Size cached_weights = 160 * 1024, block_beside_weights = 32 * 1024, block_alone = 240 * 1024;
// The unfolded input is made in pieces of this size, which stay in the first-level cache.
constexpr Size window_elements = 6 * 1024;

class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const Target& target, const ConvolutionGeometry& shape, Epilogue epilogue, Size tile,
                      Size tap_stride)
      : Convolution(target, shape, product({WinogradTiles(shape, tile).points, matrix_size(shape)}), epilogue,
                    double(shape.output_pixels()) * double(matrix_size(shape)) / 10),
        gemm_(kernels_for<GemmKernels>(narrowed(target, shape.output_channels))),
        unfolded_(shape_),
        tiles_(shape, tile),
        repair_(target, shape_, epilogue_, tiles_, tap_stride),
        points_(tiles_.points),
        depth_(unfolded_.channels()),
        matrix_size_(matrix_size(shape)),
        zeros_(shape.input_channels),
        gains_input_(int(input_bytes.size())) {
    input_bytes.push_back(product({tile_taps(), depth_, 4}));
    if (tap_stride) input_bytes.push_back(product({shape.output_channels, shape.taps(), shape.input_channels, 4}));
    require(tap_stride || (shape.height.kernel == 3 && shape.width.kernel == 3 && !unfolded_.is_needed()),
            "only a 3x3 layer can do without plain weights");
    const auto& [lanes, two, four, line, recover] = kernels_for<WinogradKernels>(target);
    require(tile == 4 || tiles_.down.side > 1, "a Winograd tile of one row has 4 columns");
    transforms_ = tile == 2 ? two : tiles_.down.side == 1 ? line : four;
    variant = "winograd_" + std::to_string(tiles_.down.side) + "x" + std::to_string(tile);
    columns_ = round_up(shape.output_channels, std::min<Size>(lanes, 8));
    point_stride_ = round_up(std::max(depth_, columns_), lanes);
    const bool weights_stay = points_ * matrix_size_ <= cached_weights;
    const Size fitting = (weights_stay ? block_beside_weights : block_alone) / (points_ * point_stride_);
    Size blocks = ceil_div(tiles_.count, std::max<Size>(fitting, weights_stay ? 24 : 48));
    // With few blocks, threads share each one, and so each reads only its part of the weights.
    if (blocks >= 2 * threads_ || blocks % threads_ == 0 || weights_stay) {
      block_threads_ = threads_;
      blocks = round_up(blocks, threads_);
    } else {
      point_threads_ = threads_;
    }
    fetches_ = weights_stay && input_bytes[0] > (4 << 20) && !unfolded_.is_needed() && tiles_.across.step == 1;
    block_tiles_ = ceil_div(tiles_.count, blocks);
    if (blocks > 4) block_tiles_ = round_up(block_tiles_, columns_ > 48 ? 6 : 8);
    // In turn, each product overwrites the operand of the one before. Side by side they cannot.
    operand_start_ = point_threads_ == 1 ? 1 : points_;
    // An odd number of cache lines, so that the rows of a product fall in different sets of the cache.
    tile_stride_ = (ceil_div(product({operand_start_ + points_, point_stride_}), 16) | 1) * 16;
    buffer_ = reserve<float>(product({block_tiles_, tile_stride_}), block_threads_);
    verdicts_ = reserve<WinogradVerdict>(block_tiles_, block_threads_);
    least_gains_ = reserve<float>(depth_);
    most_gains_ = reserve<float>(depth_);
    repair_scratch_ = reserve<float>(repair_.scratch_size(), threads_);

    run_tiles_ =
        std::min(block_tiles_, unfolded_.is_needed() ? ceil_div(window_elements, points_ * depth_) : block_tiles_);
    pitch_ = run_tiles_ * tile + 2;
    pixels_ = reserve<const float*>(tiles_.down.points * pitch_, threads_);
    if (unfolded_.is_needed()) {
      variant += "_unfolded";
      line_ = reserve<float>(unfolded_.line_size(pitch_), threads_);
      window_ = reserve<float>(product({tiles_.down.points, pitch_, unfolded_.pixel_stride()}), threads_);
    }
  }

  Failure run(const Call& call) const override {
    bound_gains(call);
    parallel_for(block_threads_, ceil_div(tiles_.count, block_tiles_), [&](Size block, int worker) {
      const Size first = block * block_tiles_, count = std::min(block_tiles_, tiles_.count - first);
      float *products = buffer_.of(call, worker), *operands = products + operand_start_ * point_stride_;
      WinogradVerdict* verdicts = verdicts_.of(call, worker);
      // Only one of the two levels has several threads, so their numbers add up to a worker's own.
      for_each_run(first, count, [&](Size tile, Size tiles, int inner) {
        for (Size end = tile + tiles; tile < end; tile += run_tiles_) {
          transform_input(call, worker + inner, tile, std::min(run_tiles_, end - tile),
                          operands + (tile - first) * tile_stride_, verdicts + (tile - first));
        }
      });
      parallel_for(point_threads_, points_, [&](Size point, int) {
        if (fetches_) fetch_share(call, first + count, point);
        gemm_.multiply({.a = operands + point * point_stride_,
                        .rows = count,
                        .row_stride = tile_stride_,
                        .run_length = depth_,
                        .panels = call.input(1) + point * matrix_size_,
                        .columns = columns_,
                        .output = products + point * point_stride_,
                        .output_stride = tile_stride_});
      });
      for_each_run(first, count, [&](Size tile, Size tiles, int inner) {
        transform_output(call, tile, tiles, products + (tile - first) * tile_stride_);
        repair_.run(repair_operands(call, worker + inner), tile, tiles, verdicts + (tile - first));
      });
    });
    return nullptr;
  }

 private:
  static Size matrix_size(const ConvolutionGeometry& shape) {
    return product({UnfoldedInput(shape).channels(), round_up(shape.output_channels, panel_width)});
  }

  Size tile_taps() const { return tiles_.down.side == 1 ? 3 : 9; }

  void bound_gains(const Call& call) const {
    float *least = least_gains_.of(call), *most = most_gains_.of(call);
    const float* gains = call.input(gains_input_);
    std::copy_n(gains, depth_, least);
    std::copy_n(gains, depth_, most);
    for (Size tap = 1; tap < tile_taps(); ++tap) {
      for (Size i = 0; i < depth_; ++i) {
        const float gain = gains[tap * depth_ + i];
        least[i] = std::min(least[i], gain);
        most[i] = gain > most[i] || gain != gain ? gain : most[i];
      }
    }
  }

  // Calls body(tile, tiles, worker) for each part of a block that lies in one line of tiles.
  template <class Body>
  void for_each_run(Size first, Size count, const Body& body) const {
    const Size across = tiles_.across.tiles, top = first / across;
    parallel_for(point_threads_, ceil_div(first + count, across) - top, [&](Size line, int worker) {
      const Size begin = std::max(first, (top + line) * across);
      body(begin, std::min(first + count, (top + line + 1) * across) - begin, worker);
    });
  }

  // While a block is multiplied, the new input rows of the block at `tile` come from memory, a share for each point.
  void fetch_share(const Call& call, Size tile, Size point) const {
    const auto [sample, top, left] = tiles_.corner_of(std::min(tile, tiles_.count - 1));
    const Size rows = tiles_.down.side, share = block_tiles_ * tiles_.across.side * depth_ / (points_ / rows);
    const float* row = shape_.input_row(call.input(0), sample, 0, top + tiles_.down.points - rows + point % rows);
    const Size start = left * depth_ + point / rows * share;
    const Size end = std::min(start + share, shape_.width.source.input_size * depth_);
    for (Size i = start; row && i < end; i += cache_line / 4) __builtin_prefetch(row + i, 0, 2);
  }

  void transform_input(const Call& call, int worker, Size tile, Size tiles, float* points,
                       WinogradVerdict* verdicts) const {
    const auto [sample, top, left] = tiles_.corner_of(tile);
    const Size count = tiles * tiles_.across.side + 2, step = tiles_.across.step;
    for (Size i = 0; i < tiles_.down.points; ++i) {
      const float** pixels = pixels_.of(call, worker) + i * pitch_;
      const Size y = top + i * tiles_.down.step;
      if (unfolded_.is_needed()) {
        const Size stride = unfolded_.pixel_stride();
        float* row = window_.of(call, worker) + i * pitch_ * stride;
        unfolded_.write_row(call.input(0), sample, y, left, count, line_.of(call, worker), row);
        for (Size x = 0; x < count; ++x) pixels[x] = row + x * stride;
      } else if (const float* row = shape_.input_row(call.input(0), sample, 0, y); step == 1) {
        shape_.point_at_pixels(row, left, count, zeros_.data(), pixels);
      } else {
        for (Size x = 0; x < count; ++x) {
          const Size index = shape_.width.source.at(left + x * step);
          pixels[x] = row && index != IndexTable::outside ? row + index * depth_ : zeros_.data();
        }
      }
    }
    transforms_.input({.pixels = pixels_.of(call, worker),
                       .pitch = pitch_,
                       .tiles = tiles,
                       .points = {points, tile_stride_, point_stride_, depth_},
                       .rows = tiles_.down.outputs_from(top, 1),
                       .columns = tiles_.across.outputs_from(left, tiles),
                       .gains = {call.input(gains_input_), least_gains_.of(call), most_gains_.of(call)},
                       .verdicts = verdicts});
  }

  void transform_output(const Call& call, Size tile, Size tiles, float* points) const {
    const auto& [down, across, count, tile_points] = tiles_;
    const auto [sample, top, left] = tiles_.corner_of(tile);
    const Size rows = down.outputs_from(top, 1), columns = across.outputs_from(left, tiles);
    if (rows == 0 || columns == 0) return;
    const Size channels = shape_.output_channels;
    const Size offset = ((sample * down.outputs + top) * across.outputs + left) * channels;
    transforms_.output({.points = {points, tile_stride_, point_stride_, channels},
                        .rows = rows,
                        .columns = columns,
                        .output = call.output(0) + offset,
                        .row_stride = down.step * across.outputs * channels,
                        .column_stride = across.step * channels,
                        .bias = call.input(2),
                        .residual = residual_at(call, offset),
                        .activation = epilogue_.activation});
  }

  WinogradRepair::Operands repair_operands(const Call& call, int worker) const {
    return {.input = call.input(0),
            .transformed = call.input(1),
            .bias = call.input(2),
            .residual = residual_at(call, 0),
            .plain = gains_input_ + 1 < std::ssize(input_bytes) ? call.input(gains_input_ + 1) : nullptr,
            .output = call.output(0),
            .scratch = repair_scratch_.of(call, worker)};
  }

  const GemmKernels& gemm_;
  WinogradKernels::Transforms transforms_;
  const UnfoldedInput unfolded_;
  const WinogradTiles tiles_;
  const WinogradRepair repair_;
  Size points_, depth_, matrix_size_, columns_;
  std::vector<float> zeros_;
  int gains_input_;
  int block_threads_ = 1, point_threads_ = 1;
  bool fetches_;
  Size block_tiles_, tile_stride_, point_stride_, operand_start_, run_tiles_, pitch_;
  Scratch<float> buffer_, least_gains_, most_gains_, repair_scratch_, line_, window_;
  Scratch<WinogradVerdict> verdicts_;
  Scratch<const float*> pixels_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const WinogradConvolutionSpec& spec) {
  const auto& [shape, epilogue, tile, tap_stride] = spec;
  shape.check();
  require(tile == 2 || tile == 4, "a Winograd tile has side 2 or 4");
  require(shape.groups == 1 && shape.depth.source.size == 1, "Winograd needs two dimensions and one group");
  require(shape.width.kernel > 1, "Winograd needs several taps along a row");
  require(tap_stride == 0 || tap_stride == 1 || tap_stride == shape.input_channels, "the weights are not dense");
  return new_operator<WinogradConvolution>(target, shape, epilogue, tile, tap_stride);
}

}  // namespace armnn_py
