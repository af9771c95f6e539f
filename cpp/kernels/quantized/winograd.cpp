// The points are 0, 1, -1, 2, -2 and infinity. The weights' transform leaves its fractions to that of the sums, so that
// inputs stay within 100 * 128 and weights within 49 * 255. The sums may wrap around: a result comes out times 576 or
// less, of which the factor 9 has an inverse modulo 2^32. So it is exact if 64 times it fits in 32 bits.
#include "kernels/quantized/winograd.hpp"

#include "kernels/quantized/scalers.hpp"
#include "simd/registers.hpp"

namespace armnn_py::ARMNN_ISA {

#ifdef ARMNN_BYTES_ON_avx2
namespace {

using Shorts = std::int16_t __attribute__((vector_size(byte_lanes)));
using Sums = std::uint32_t __attribute__((vector_size(byte_lanes)));

constexpr Size side = ByteTiles::side, points = ByteTiles::points, strip = 2 * width, pixels = side * side;
// So many channels are summed at a time, which keeps a result below 2^25. Weights with an offset have one more bit.
constexpr Size most_channels = 128, most_offset_channels = 64;

// The parts of the scratch. The points lie an odd number of cache lines apart, so that they share no set.
//
//   inputs:   (point, tile, channel)      int16
//   products: (point, tile, column)       int32, of one strip
//   sums:     (tile, pixel, column)       int32, of one strip
struct Layout {
  Size input_pitch, product_pitch, products, sums, end;

  Layout(Size tiles, Size channels)
      : input_pitch(tiles * channels * 2 | 64),
        product_pitch(tiles * strip * 4 | 64),
        products(points * input_pitch),
        sums(products + points * product_pitch),
        end(sums + tiles * pixels * strip * 4) {}
};

template <class Vector>
ARMNN_INLINE Vector& at(std::byte* address) {
  return *(Vector*)address;
}

ARMNN_INLINE void transform_inputs(Shorts (&d)[6]) {
  const Shorts even = d[4] - d[2], odd = d[3] - d[1], twice_odd = odd + odd;
  const Shorts even_four = d[4] - (d[2] << 2), odd_four = d[3] - (d[1] << 2);
  d[0] = ((d[0] - d[2]) << 2) + even, d[5] = d[5] - d[3] - (odd << 2);
  d[1] = even_four + odd_four, d[2] = even_four - odd_four, d[3] = even + twice_odd, d[4] = even - twice_odd;
}

template <int Point>
ARMNN_INLINE Shorts weight_at(Shorts a, Shorts b, Shorts c) {
  if constexpr (Point == 0 || Point == 5) return Point == 0 ? a : c;
  const Shorts even = a + (Point < 3 ? c : c << 2), odd = Point < 3 ? b : b + b;
  return Point % 2 ? even + odd : even - odd;
}

// Leaves the results in the first four, times 3 and these powers of two.
constexpr int result_shifts[] = {3, 2, 1, 1};
ARMNN_INLINE void transform_sums(Sums (&m)[6]) {
  const auto twice = [](Sums x) { return x + x; };
  const Sums near_sum = m[1] + m[2], near_difference = m[1] - m[2], far_sum = m[3] + m[4], far_difference = m[3] - m[4];
  m[0] = far_sum + twice(m[0] + twice(m[0] - near_sum));
  m[1] = far_difference - twice(near_difference);
  m[2] = far_sum - near_sum;
  m[3] = twice(far_difference + m[5] + twice(m[5])) - near_difference;
}

class Convolver {
 public:
  Convolver(const ByteProduct& product, const ByteTiles& block)
      : product_(product),
        block_(block),
        across_((block.columns + side - 1) / side),
        tiles_(across_ * ((block.rows + side - 1) / side)),
        layout_(tiles_, block.channels) {}

  void run() const {
    for (Size tile = 0; tile < tiles_; ++tile) transform_tile(tile);
    const Size chunk = product_.weight_offsets ? most_offset_channels : most_channels;
    for (Size column = 0; column < product_.columns; column += strip) {
      for (Size first = 0; first < block_.channels; first += chunk) {
        const Size count = smaller(chunk, block_.channels - first);
        multiply_points<0>(column, first, count);
        for (Size tile = 0; tile < tiles_; ++tile) add_results(tile, first == 0 ? product_.biases + column : nullptr);
      }
      store_strip(column);
    }
  }

 private:
  // Beyond the block's edge any inputs will do, as long as they are bytes.
  void transform_tile(Size tile) const {
    const std::byte* lines[6];
    Size offsets[6];
    for (int i = 0; i < 6; ++i) {
      lines[i] = product_.staged + smaller(tile / across_ * side + i, block_.rows + 1) * block_.line_bytes;
      offsets[i] = smaller(tile % across_ * side + i, block_.columns + 1) * block_.channels * 2;
    }
    const Size end = block_.channels * 2, pitch = layout_.input_pitch;
    for (Size byte = 0; byte < end; byte += byte_lanes) {
      Shorts half_done[6][6], line[6];
      for (int x = 0; x < 6; ++x) {
        ARMNN_UNROLL
        for (int y = 0; y < 6; ++y) line[y] = load_as<Shorts>(lines[y] + offsets[x] + byte);
        transform_inputs(line);
        ARMNN_UNROLL
        for (int y = 0; y < 6; ++y) half_done[y][x] = line[y];
      }
      std::byte* to = product_.scratch + tile * end + byte;
      for (auto& row : half_done) {
        ARMNN_UNROLL
        for (int x = 0; x < 6; ++x) line[x] = row[x];
        transform_inputs(line);
        ARMNN_UNROLL
        for (int x = 0; x < 6; ++x, to = opaque(to + pitch)) at<Shorts>(to) = line[x];
      }
    }
  }

  // The weights of one row of points, which stay in the first-level cache.
  using PointWeights = Shorts[most_channels + 2];

  template <int Row>
  ARMNN_INLINE void transform_weights(Size column, Size first, Size count, PointWeights (&result)[6]) const {
    const Size tap = block_.channels * strip;
    Shorts shares[2];
    for (int v = 0; v < 2; ++v) {
      const Int own = product_.weight_offsets ? load(product_.weight_offsets + column + v * width) : Int(0);
      const auto offsets = Shorts(((own & 0xFFFF) | own << 16).raw);
      shares[v] = weight_at<Row>(offsets, offsets, offsets);
    }
    // One column of the kernel at a time, since nine streams would compete for one set of the cache.
    const std::int8_t* from = product_.weights + 9 * column * block_.channels + first * strip;
    const auto for_each_sum = [&](auto body) {
      for (Size i = 0; i < count; i += 2) {
        ARMNN_UNROLL
        for (int v = 0; v < 2; ++v) {
          const auto at_row = [&](int y) { return Shorts(load_weights(from + 3 * y * tap + (i + v) * strip).raw); };
          body(i + v, weight_at<Row>(at_row(0), at_row(1), at_row(2)) - shares[v]);
        }
      }
      from += tap;
    };
    for_each_sum([&](Size i, Shorts a) { result[0][i] = a; });
    for_each_sum([&](Size i, Shorts b) { result[1][i] = b; });
    for_each_sum([&](Size i, Shorts c) {
      const Shorts a = result[0][i], b = result[1][i];
      result[1][i] = weight_at<1>(a, b, c), result[2][i] = weight_at<2>(a, b, c);
      result[3][i] = weight_at<3>(a, b, c), result[4][i] = weight_at<4>(a, b, c), result[5][i] = c;
    });
  }

  template <int Row>
  void multiply_points(Size column, Size first, Size count) const {
    {
      PointWeights weights[6];
      transform_weights<Row>(column, first, count, weights);
      // Meanwhile, each point fetches its share of the next strip.
      const Size share = 9 * count * strip / points;
      const std::int8_t* const next =
          displaced(product_.weights, 9 * ((column + strip) * block_.channels + first * strip));
      for (Size point = 6 * Row; point < 6 * Row + 6; ++point) {
        for (Size byte = 0; byte < share; byte += 64) prefetch(next, point * share + byte);
        multiply_tiles<6>(product_.scratch + point * layout_.input_pitch + 2 * first, weights[point % 6], count, tiles_,
                          product_.scratch + layout_.products + point * layout_.product_pitch);
      }
    }
    if constexpr (Row < 5) multiply_points<Row + 1>(column, first, count);
  }

  template <int Rows>
  __attribute__((noinline)) void multiply_tiles(const std::byte* inputs, const Shorts* weights, Size count, Size tiles,
                                                std::byte* products) const {
    const Size stride = 2 * block_.channels;
    // What is left over is never a single row, unless that is all.
    for (; tiles >= Rows && (Rows < 3 || tiles != Rows + 1); tiles -= Rows) {
      Int sums[Rows][2];
      const std::byte* rows[Rows];
      ARMNN_UNROLL
      for (int row = 0; row < Rows; ++row, inputs += stride)
        rows[row] = opaque(inputs), sums[row][0] = sums[row][1] = 0;
      for (Size i = 0; i < count; i += 2) {
        const Int left = __m256i(weights[i]), right = __m256i(weights[i + 1]);
        ARMNN_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const Groups pair = broadcast_inputs((const Staged*)rows[row] + i);
          sums[row][0] = dot(sums[row][0], pair, left), sums[row][1] = dot(sums[row][1], pair, right);
        }
      }
      ARMNN_UNROLL
      for (int i = 0; i < 2 * Rows; ++i, products += byte_lanes) store((std::int32_t*)products, sums[i / 2][i % 2]);
    }
    if constexpr (Rows > 1) {
      if (tiles > 0) multiply_tiles<Rows - 1>(inputs, weights, count, tiles, products);
    }
  }

  // Without `biases` it adds to the sums so far.
  void add_results(Size tile, const std::int32_t* biases) const {
    constexpr std::uint32_t ninth = 0x38E38E39;
    const Size pitch = layout_.product_pitch;
    for (int v = 0; v < 2; ++v) {
      std::byte* from = product_.scratch + layout_.products + (2 * tile + v) * byte_lanes;
      Sums half_done[side][6], line[6];
      for (int y = 0; y < 6; ++y) {
        ARMNN_UNROLL
        for (int x = 0; x < 6; ++x, from = opaque(from + pitch)) line[x] = at<Sums>(from);
        transform_sums(line);
        ARMNN_UNROLL
        for (int x = 0; x < side; ++x) half_done[x][y] = line[x];
      }
      auto* const sums = (std::int32_t*)(product_.scratch + layout_.sums) + tile * pixels * strip + v * width;
      ARMNN_UNROLL
      for (int x = 0; x < side; ++x) {
        transform_sums(half_done[x]);
        ARMNN_UNROLL
        for (int y = 0; y < side; ++y) {
          std::int32_t* const sum = sums + (y * side + x) * strip;
          const Int result = Int(__m256i(half_done[x][y] * ninth)) >> (result_shifts[x] + result_shifts[y]);
          store(sum, load(biases ? biases + v * width : sum) + result);
        }
      }
    }
  }

  // Calls body(sums, offset) for each pixel, with its place in the output.
  template <class Body>
  ARMNN_INLINE void for_each_pixel(Size column, Body body) const {
    const Size columns = block_.columns, stride = product_.output_stride;
    for (Size y = 0; y < block_.rows; ++y) {
      const auto* const sums = (const std::int32_t*)(product_.scratch + layout_.sums) +
                               (y / side * across_ * pixels + y % side * side) * strip;
      const Size first = y * block_.output_columns * stride + column;
      for (Size x = 0; x < columns; ++x)
        body(sums + ((x & -side) * side + (x & (side - 1))) * strip, first + x * stride);
    }
  }

  template <class Scaler>
  void store_scaled(Size column) const {
    const Scaler left(product_.scales, column), right(product_.scales, column + width);
    const Narrowing narrowing(product_.scales.range);
    with_scaling(left, [&, output = (std::int8_t*)product_.output](auto scale) {
      for_each_pixel(column, [&](const std::int32_t* sums, Size offset) {
        const Int a = scale(left, load(sums)), b = scale(right, load(sums + width));
        store_part<2>(output + offset, narrowing(a, b, a, b), 0, strip);
      });
    });
  }

  void store_strip(Size column) const {
    switch (product_.scales.arithmetic) {
      case Arithmetic::none:
        return for_each_pixel(column, [output = (std::int32_t*)product_.output](const std::int32_t* sums, Size offset) {
          store(output + offset, load(sums)), store(output + offset + width, load(sums + width));
        });
      case Arithmetic::fixed_point:
        return store_scaled<FixedPointScaler>(column);
      case Arithmetic::float64:
        return store_scaled<DoubleScaler>(column);
      default:
        return store_scaled<FloatScaler>(column);
    }
  }

  const ByteProduct& product_;
  const ByteTiles& block_;
  const Size across_, tiles_;
  const Layout layout_;
};

Size scratch_bytes(Size tiles, Size channels) { return Layout(tiles, channels).end; }
void multiply(const ByteProduct& product, const ByteTiles& block) { Convolver(product, block).run(); }

}  // namespace
#else
constexpr decltype(nullptr) scratch_bytes = nullptr, multiply = nullptr;
#endif

template <>
const ByteWinogradKernels& byte_table<ByteWinogradKernels, byte_multiply>() {
  static constexpr ByteWinogradKernels kernels{scratch_bytes, multiply};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
