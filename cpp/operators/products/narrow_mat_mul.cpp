#include "operators/products/narrow_mat_mul.hpp"

#include "kernels/quantized/block_product.hpp"
#include "operators/core/byte_dispatch.hpp"
#include "operators/core/loop_nest.hpp"

namespace armnn_py {
namespace {

// What a task works on again and again has this share of the second-level cache.
constexpr Size cached_bytes = 160 << 10;

class NarrowMatMul : public Operator {
 protected:
  // `rate` is the multiply-adds of a cycle.
  NarrowMatMul(const Target& target, const NarrowMatMulSpec& spec, double rate) : spec_(spec) {
    const Size columns = spec.weights.columns, depth = spec.weights.depth;
    require(product({spec.rows, columns}) > 0, "the product is empty");
    input_bytes = {product({spec.rows, depth, 4})};
    spec.weights.add_extents(input_bytes);
    output_bytes = {product({spec.rows, columns, 4})};
    if (spec.has_bias) input_bytes.push_back(columns * 4);
    if (spec.has_residual) input_bytes.push_back(output_bytes[0]);
    // With few rows the time goes into reading the weights.
    threads_ = threads_for(target, double(std::max<Size>(spec.rows, 4)) * double(depth) * double(columns) / rate);
  }

  Gemm part(const Call& call, const Blocking::Block& block) const {
    const Size columns = spec_.weights.columns, depth = spec_.weights.depth;
    const Size corner = block.row * columns + block.column;
    const int bias = 1 + spec_.weights.buffer_count();
    return {.a = call.input(0) + block.row * depth,
            .rows = block.rows,
            .row_stride = depth,
            .run_length = depth,
            .panels = nullptr,
            .columns = block.columns,
            .output = call.output(0) + corner,
            .output_stride = columns,
            .bias = spec_.has_bias ? call.input(bias) + block.column : nullptr,
            .residual = spec_.has_residual ? call.input(bias + spec_.has_bias) + corner : nullptr,
            .is_gated = spec_.is_gated,
            .activation = spec_.activation};
  }

  // Up to `most` columns, and so few that each thread gets several ranges.
  Size columns_of_a_task(Size most) const {
    const Size share = threads_ == 1 ? most : ceil_div(spec_.weights.columns, 4 * threads_);
    return round_up(std::clamp<Size>(share, 1, std::max<Size>(most, 1)), 4 * panel_width);
  }

  NarrowMatMulSpec spec_;
  int threads_;
  Blocking blocking_;
};

class WideningMatMul final : public NarrowMatMul {
 public:
  WideningMatMul(const Target& target, const NarrowMatMulSpec& spec)
      : NarrowMatMul(target, spec, 12),
        narrow_(kernels_for<NarrowKernels>(target)),
        gemm_(kernels_for<GemmKernels>(target)),
        has_few_rows_(spec.rows <= NarrowKernels::most_rows) {
    const Size columns = spec.weights.columns, depth = spec.weights.depth;
    variant = has_few_rows_ ? "narrow_rows" : "widen+gemm";
    // Rows that do not stay in the cache are read again for each task, so tasks are then as wide as the rows are many.
    const Size fitting = cached_bytes / 8 / std::max<Size>(depth, 1);
    const Size most = has_few_rows_ ? columns : spec.rows > 4 * fitting ? std::min<Size>(spec.rows, 512) : fitting;
    blocking_ = {1, spec.rows, columns, spec.rows, columns_of_a_task(most)};
    if (!has_few_rows_) panels_ = reserve<float>(product({blocking_.block_columns, depth}), threads_);
  }

  Failure run(const Call& call) const override {
    const NarrowMatrix matrix = spec_.weights.in(call, 1);
    parallel_for(threads_, blocking_.tasks(), [&](Size task, int worker) {
      const Blocking::Block block = blocking_.at(task);
      Gemm gemm = part(call, block);
      if (has_few_rows_) return narrow_.multiply(gemm, matrix, block.column);
      float* const panels = panels_.of(call, worker);
      for (Size column = 0; column < block.columns; column += panel_width) {
        narrow_.widen(matrix, block.column + column, panels + column * matrix.depth);
      }
      gemm.panels = panels;
      gemm_.multiply(gemm);
    });
    return nullptr;
  }

 private:
  const NarrowKernels& narrow_;
  const GemmKernels& gemm_;
  bool has_few_rows_;
  Scratch<float> panels_;
};

const BlockProductKernels& block_kernels_for(const Target& target, const NarrowWeights& weights) {
#if defined(__x86_64__)
  // Unlike the products of whole bytes, these gain from AVX-512 without its dot product too.
  if (target.isa == Isa::avx512 && !__builtin_cpu_supports("avx512vnni")) {
    return avx512::byte_table<BlockProductKernels, ByteMultiply::widening>();
  }
#endif
  const bool has_nibbles = BlockProductKernels::has_nibble_tiles(weights.bits, weights.block_size);
  return has_nibbles ? matrix_kernels_for<BlockProductKernels>(target) : dot_kernels_for<BlockProductKernels>(target);
}

class QuantizingMatMul final : public NarrowMatMul {
 public:
  QuantizingMatMul(const Target& target, const NarrowMatMulSpec& spec)
      : NarrowMatMul(target, spec, 24), kernels_(block_kernels_for(target, spec.weights)) {
    const NarrowWeights& weights = spec.weights;
    require(weights.bits > 0 && weights.block_size <= BlockProductKernels::longest_block,
            "the weights are not codes in short blocks");
    variant = "blocks";
    row_bytes_ = product({weights.blocks(), BlockProductKernels::header_bytes + weights.block_size});
    records_ = reserve<std::int8_t>(product({spec.rows, row_bytes_}));
    const Size shares = std::max<Size>(ceil_div(spec.rows * row_bytes_, cached_bytes), 1);
    const Size rows = round_up(ceil_div(spec.rows, shares), BlockProductKernels::row_multiple);
    blocking_ = {1, spec.rows, weights.columns, rows, columns_of_a_task(cached_bytes / 4 / rows)};
  }

  Failure run(const Call& call) const override {
    const NarrowMatrix matrix = spec_.weights.in(call, 1);
    std::int8_t* const records = records_.of(call);
    constexpr Size rows = BlockProductKernels::row_multiple;
    parallel_for(threads_, ceil_div(spec_.rows, rows), [&](Size task, int) {
      const Size row = task * rows;
      kernels_.quantize(call.input(0) + row * matrix.depth, std::min(rows, spec_.rows - row), matrix,
                        records + row * row_bytes_);
    });
    parallel_for(threads_, blocking_.tasks(), [&](Size task, int) {
      const Blocking::Block block = blocking_.at(task);
      kernels_.multiply(part(call, block), records + block.row * row_bytes_, matrix, block.column);
    });
    return nullptr;
  }

 private:
  const BlockProductKernels& kernels_;
  Size row_bytes_;
  Scratch<std::int8_t> records_;
};

}  // namespace

OperatorPointer make_operator(const Target& target, const NarrowMatMulSpec& spec) {
  if (spec.quantizes_input) return new_operator<QuantizingMatMul>(target, spec);
  return new_operator<WideningMatMul>(target, spec);
}

}  // namespace armnn_py
