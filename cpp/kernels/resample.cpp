#include "kernels/resample.hpp"

#include <type_traits>
#include <utility>

#include "simd/simd.hpp"

namespace armnn_py::ARMNN_ISA {
namespace {

// Results are mostly written once, to memory that is not in the cache yet.
constexpr Size write_ahead_bytes = 2048;
// Short rows are written in bands of this size, a strip at a time.
constexpr Size band_elements = 2048;

template <class T>
ARMNN_INLINE void prepare_to_write(const T* address, Size ahead_bytes = write_ahead_bytes) {
  __builtin_prefetch((const void*)(std::uintptr_t(address) + ahead_bytes), 1, 3);
}

template <class T>
ARMNN_INLINE Float load_sample(const T* from, auto lanes) {
  if constexpr (std::is_integral_v<T>) {
    return to_float(load(from, lanes));
  } else {
    return load(from, lanes);
  }
}

template <class T>
ARMNN_INLINE void store_sample(T* to, Float value, const SampleScaling& by, auto lanes) {
  if constexpr (std::is_integral_v<T>) {
    constexpr float lowest = std::is_signed_v<T> ? -128 : 0;
    // Setting the last bit moves a tie away from zero, and takes no other value across one.
    const Float steps = round(from_bits(bits((value - by.input_offset) * by.ratio) | Int(by.ties_away)));
    store(to, truncate_to_int(min(max(steps + by.output_offset, lowest), lowest + 255)), lanes);
  } else {
    store(to, value, lanes);
  }
}

template <class From, class To>
void blend_rows(const void* const* rows, const float* weights, Size count, Size length, const SampleScaling& scaling,
                void* destination) {
  To* output = static_cast<To*>(destination);
  const SampleScaling by = scaling;
  const auto row = [&](Size tap) { return static_cast<const From*>(rows[tap]); };
  Size done = 0;
  if (count == 2) {
    const From *upper = row(0), *lower = row(1);
    const Float upper_weight = weights[0], lower_weight = weights[1];
    for (; done + width <= length; done += width) {
      const Float sum = fma(upper_weight, load_sample(upper + done, AllLanes{}), 0.0f);
      prepare_to_write(output + done);
      store_sample(output + done, fma(lower_weight, load_sample(lower + done, AllLanes{}), sum), by, AllLanes{});
    }
  }
  constexpr int vectors = 4;
  for (; done + vectors * width <= length; done += vectors * width) {
    Float sums[vectors] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (Size tap = 0; tap < count; ++tap) {
      ARMNN_UNROLL
      for (int i = 0; i < vectors; ++i) {
        sums[i] = fma(weights[tap], load_sample(row(tap) + done + i * width, AllLanes{}), sums[i]);
      }
    }
    ARMNN_UNROLL
    for (int i = 0; i < vectors; ++i) {
      prepare_to_write(output + done + i * width);
      store_sample(output + done + i * width, sums[i], by, AllLanes{});
    }
  }
  for_each_vector(length - done, [&](Size i, auto lanes) {
    Float sum = 0.0f;
    for (Size tap = 0; tap < count; ++tap) sum = fma(weights[tap], load_sample(row(tap) + done + i, lanes), sum);
    store_sample(output + done + i, sum, by, lanes);
  });
}

void blend_pixels(const Taps& table, Size block, const float* input, float* output) {
  const Taps taps = table;
  for (Size position = 0; position < taps.positions; ++position, output += block) {
    const Size first = taps.starts[position], end = taps.starts[position + 1];
    if (end - first == 2) {
      const float *left = input + taps.indices[first] * block, *right = input + taps.indices[first + 1] * block;
      const Float left_weight = taps.weights[first], right_weight = taps.weights[first + 1];
      for_each_vector(block, [&](Size i, auto lanes) {
        const Float sum = fma(left_weight, load(left + i, lanes), 0.0f);
        store(output + i, fma(right_weight, load(right + i, lanes), sum), lanes);
      });
      continue;
    }
    for_each_vector(block, [&](Size i, auto lanes) {
      Float sum = 0.0f;
      for (Size tap = first; tap < end; ++tap) {
        sum = fma(taps.weights[tap], load(input + taps.indices[tap] * block + i, lanes), sum);
      }
      store(output + i, sum, lanes);
    });
  }
}

// Elements of any size travel in the lanes of a Float, with their bits unchanged.
ARMNN_INLINE Float as_lanes(Float a) { return a; }
ARMNN_INLINE Float as_lanes(Int a) { return from_bits(a); }

template <Reach reach, class T>
ARMNN_INLINE Float fetch(const LaneTaps& taps, Size tap, const T* row) {
  const Int lanes = load(taps.lanes + tap * width);
  const auto window = [&](int which) { return as_lanes(load(row + taps.windows[2 * tap + which])); };
  if constexpr (reach == Reach::short_row) return permute(as_lanes(load(row, int(taps.input_length))), lanes);
  if constexpr (reach == Reach::one_window) return permute(window(0), lanes);
  if constexpr (reach == Reach::two_windows) return permute(window(0), window(1), lanes);
  if constexpr (reach == Reach::gather) return gather(row, lanes);
}

template <Reach reach>
void blend_lanes(const LaneTaps& table, const float* input, float* output) {
  const LaneTaps taps = table;
  const Size* ends = taps.starts + 1;
  Size tap = 0;
  for_each_vector(taps.output_length, [&](Size i, auto lanes) {
    Float sum = 0.0f;
    for (const Size end = *ends++; tap < end; ++tap) {
      const Float weight = load(taps.weights + tap * width);
      sum = select(weight == 0.0f, sum, fma(weight, fetch<reach>(taps, tap, input), sum));
    }
    store(output + i, sum, lanes);
  });
}

// Writes the rows of one RowGroup, a cache line of each in turn.
template <int outputs>
class GroupWriter {
 public:
  ARMNN_INLINE GroupWriter(const RowGroups& plane, const RowGroup& group)
      : upper_(plane.input + group.sources[0] * plane.input_length),
        lower_(plane.input + group.sources[1] * plane.input_length),
        output_(plane.output + group.first_output * plane.output_length),
        stride_(plane.output_length),
        // A little ahead of a short row lies the group's own next row, so look to the next group.
        ahead_bytes_(4 * stride_ > write_ahead_bytes ? write_ahead_bytes / 2
                                                     : larger(4 * stride_ * outputs, write_ahead_bytes)),
        streams_(plane.streams) {
    for (int row = 0; row < outputs; ++row) {
      upper_weights_[row] = group.weights[row][0];
      lower_weights_[row] = group.weights[row][1];
    }
  }

  // Fills `count` elements from `start`. column(row, index, lanes) gives a vector of them for one input row.
  ARMNN_INLINE void write(Size start, Size count, auto column) const {
    constexpr int line = width > 1 ? 16 : 1;
    Size done = 0;
    for (; done + line <= count; done += line) write_part<line / width>(start, done, AllLanes{}, streams_, column);
    for (; done < count; done += width) write_part<1>(start, done, int(smaller(count - done, width)), false, column);
  }

 private:
  template <int vectors>
  ARMNN_INLINE void write_part(Size start, Size index, auto lanes, bool streams, auto column) const {
    Float upper[vectors], lower[vectors];
    ARMNN_UNROLL
    for (int i = 0; i < vectors; ++i) {
      upper[i] = column(upper_, index + i * width, lanes);
      lower[i] = column(lower_, index + i * width, lanes);
    }
    ARMNN_UNROLL
    for (int row = 0; row < outputs; ++row) {
      float* output = output_ + row * stride_ + start + index;
      if (!streams) prepare_to_write(output, ahead_bytes_);
      ARMNN_UNROLL
      for (int i = 0; i < vectors; ++i) {
        const Float sum = fma(lower_weights_[row], lower[i], upper_weights_[row] * upper[i]);
        streams ? stream(output + i * width, sum) : store(output + i * width, sum, lanes);
      }
    }
  }

  const float *upper_, *lower_;
  float* output_;
  Size stride_, ahead_bytes_;
  bool streams_;
  Float upper_weights_[outputs], lower_weights_[outputs];
};

__attribute__((flatten)) ARMNN_INLINE void for_each_group(const RowGroups& groups, auto write_rows) {
  static_assert(RowGroup::most_outputs == 4);
  const RowGroups plane = groups;
  for (const RowGroup* group = plane.begin; group != plane.end; ++group) {
    if (group->output_count == 1) write_rows(GroupWriter<1>(plane, *group));
    if (group->output_count == 2) write_rows(GroupWriter<2>(plane, *group));
    if (group->output_count == 3) write_rows(GroupWriter<3>(plane, *group));
    if (group->output_count == 4) write_rows(GroupWriter<4>(plane, *group));
  }
  if (plane.streams) end_streaming();
}

void bilinear_pixels(const Taps& table, Size block, const RowGroups& groups) {
  const Taps taps = table;
  for_each_group(groups, [&](const auto& writer) {
    for (Size position = 0; position < taps.positions; ++position) {
      const Size left = taps.indices[2 * position] * block, right = taps.indices[2 * position + 1] * block;
      const Float left_weight = taps.weights[2 * position], right_weight = taps.weights[2 * position + 1];
      writer.write(position * block, block, [&](const float* row, Size i, auto lanes) {
        return fma(right_weight, load(row + right + i, lanes), left_weight * load(row + left + i, lanes));
      });
    }
  });
}

// A vector of the pairs of neighbours at `starts`. On Zen 4 this is four times as fast as a gather of as many floats.
template <int... pair>
ARMNN_INLINE Float load_pairs(const float* row, const std::int32_t* starts, std::integer_sequence<int, pair...>) {
  typedef double Pair __attribute__((aligned(4), may_alias));
  typedef double Pairs __attribute__((vector_size(sizeof...(pair) * sizeof(Pair)), may_alias));
  const Pairs pairs = {*(const Pair*)(row + starts[pair])...};
  float lanes[sizeof pairs / sizeof(float)];
  __builtin_memcpy(lanes, &pairs, sizeof pairs);
  return load(lanes);
}

// What one vector of outputs takes from an input row.
template <Reach reach>
struct LaneColumns {
  Int left, right;
  Float left_weights, right_weights;
  const std::int32_t* windows;
  int input_length;

  LaneColumns() = default;
  ARMNN_INLINE LaneColumns(const LaneTaps& taps, Size i)
      : left(load(taps.lanes + 2 * i)),
        right(load(taps.lanes + 2 * i + width)),
        left_weights(load(taps.weights + 2 * i)),
        right_weights(load(taps.weights + 2 * i + width)),
        windows(reach == Reach::short_row ? nullptr
                                          : taps.windows + (reach == Reach::gather ? i : std::uint64_t(i) / width * 2)),
        input_length(int(taps.input_length)) {}

  ARMNN_INLINE Float window(const float* row, int which) const {
    constexpr auto pairs = std::make_integer_sequence<int, (width + 1) / 2>{};
    if constexpr (reach == Reach::gather) return load_pairs(row, windows + which * (width / 2), pairs);
    return reach == Reach::short_row ? load(row, input_length) : load(row + windows[which]);
  }

  ARMNN_INLINE Float operator()(const float* row) const {
    const Float low = window(row, 0);
    if constexpr (reach == Reach::short_row || reach == Reach::one_window) {
      return fma(right_weights, permute(low, right), left_weights * permute(low, left));
    }
    const Float high = window(row, 1);
    return fma(right_weights, permute(low, high, right), left_weights * permute(low, high, left));
  }
};

// Goes down some groups, in a strip of `vectors`. Each group mostly starts with the row that the last one ended on.
template <Reach reach, int vectors>
ARMNN_INLINE void write_strip(const LaneTaps& taps, const RowGroups& band, Size start, auto lanes, Size ahead_bytes) {
  LaneColumns<reach> columns[vectors];
  Float upper[vectors], lower[vectors];
  ARMNN_UNROLL
  for (int i = 0; i < vectors; ++i) columns[i] = {taps, start + i * width}, lower[i] = 0.0f;
  float* output = band.output + band.begin->first_output * band.output_length + start;
  Size lower_row = -1;
  for (const RowGroup* group = band.begin; group != band.end; ++group) {
    ARMNN_UNROLL
    for (int i = 0; i < vectors; ++i) {
      upper[i] =
          group->sources[0] == lower_row ? lower[i] : columns[i](band.input + group->sources[0] * band.input_length);
      lower[i] = columns[i](band.input + group->sources[1] * band.input_length);
    }
    lower_row = group->sources[1];
    for (int row = 0, count = group->output_count; row < count; ++row, output += band.output_length) {
      const Float upper_weight = group->weights[row][0], lower_weight = group->weights[row][1];
      if (!band.streams) prepare_to_write(output, ahead_bytes);
      ARMNN_UNROLL
      for (int i = 0; i < vectors; ++i) {
        const Float sum = fma(lower_weight, lower[i], upper_weight * upper[i]);
        band.streams ? stream(output + i * width, sum) : store(output + i * width, sum, lanes);
      }
    }
  }
}

template <Reach reach>
__attribute__((flatten)) void bilinear_lanes(const LaneTaps& table, const RowGroups& groups) {
  constexpr int line = width > 1 ? 16 : 1;
  const LaneTaps taps = table;
  const Size length = taps.output_length;
  const Size usual_outputs = groups.begin[(groups.end - groups.begin) / 2].output_count;
  const Size band_groups = larger(band_elements / larger(usual_outputs * length, 2 * taps.input_length), 1);
  for (RowGroups band = groups; band.begin != groups.end; band.begin = band.end) {
    band.end = band.begin + smaller(band_groups, groups.end - band.begin);
    const Size rows = band.end[-1].first_output + band.end[-1].output_count - band.begin->first_output;
    const Size ahead_bytes = 4 * length > write_ahead_bytes ? write_ahead_bytes / 2 : 4 * length * rows;
    Size i = 0;
    for (; i + line <= length; i += line) write_strip<reach, line / width>(taps, band, i, AllLanes{}, ahead_bytes);
    for (; i < length; i += width) write_strip<reach, 1>(taps, band, i, int(smaller(length - i, width)), ahead_bytes);
  }
  if (groups.streams) end_streaming();
}

template <class T, Reach reach>
void pick_lanes(const LaneTaps& table, const std::int32_t* fill, const PickedRows& picked) {
  const LaneTaps taps = table;
  const Float filled = from_bits(fill ? *fill : 0);
  T* output = reinterpret_cast<T*>(picked.output);
  for (Size row = 0; row < picked.count; ++row, output += taps.output_length) {
    const T* input = reinterpret_cast<const T*>(picked.input) + picked.rows[row] * taps.input_length;
    Size tap = 0;
    for_each_vector(taps.output_length, [&](Size i, auto lanes) {
      Float values = fetch<reach>(taps, tap, input);
      if (fill) values = select(load(taps.weights + i) == 0.0f, filled, values);
      ++tap;
      prepare_to_write(output + i);
      if constexpr (std::is_integral_v<T>) {
        store(output + i, bits(values), lanes);
      } else {
        store(output + i, values, lanes);
      }
    });
  }
}

// Moves each block in the largest chunks that fit, up to `chunk` bytes. The last may overlap the one before.
template <int chunk>
void pick_pixels(const Size* indices, Size positions, Size input_size, Size block_bytes, const PickedRows& picked) {
  if constexpr (chunk > 1) {
    if (block_bytes < chunk) return pick_pixels<chunk / 2>(indices, positions, input_size, block_bytes, picked);
  }
  typedef char Chunk __attribute__((vector_size(chunk), aligned(1), may_alias));
  const Size last = block_bytes - chunk;
  std::byte* output = picked.output;
  for (Size row = 0; row < picked.count; ++row) {
    const std::byte* input = picked.input + picked.rows[row] * input_size * block_bytes;
    for (Size position = 0; position < positions; ++position, output += block_bytes) {
      const std::byte* source = input + indices[position] * block_bytes;
      const auto move = [&](Size offset) {
        if constexpr (chunk >= 16) prepare_to_write(output + offset);
        *(Chunk*)(output + offset) = *(const Chunk*)(source + offset);
      };
      for (Size offset = 0; offset < last; offset += chunk) move(offset);
      move(last);
    }
  }
}

}  // namespace

template <>
const ResampleKernels& table() {
  using enum Reach;
  using std::int8_t, std::uint8_t, std::uint16_t;
  static constexpr ResampleKernels kernels{
      width,
      {blend_rows<float, float>, blend_rows<Half, float>, blend_rows<BFloat16, float>, blend_rows<int8_t, float>,
       blend_rows<uint8_t, float>},
      {blend_rows<float, float>, blend_rows<float, Half>, blend_rows<float, BFloat16>, blend_rows<float, int8_t>,
       blend_rows<float, uint8_t>},
      blend_pixels,
      {blend_lanes<short_row>, blend_lanes<one_window>, blend_lanes<two_windows>, blend_lanes<gather>},
      bilinear_pixels,
      {bilinear_lanes<short_row>, bilinear_lanes<one_window>, bilinear_lanes<two_windows>, bilinear_lanes<gather>},
      {{pick_lanes<uint8_t, short_row>, pick_lanes<uint8_t, one_window>, pick_lanes<uint8_t, two_windows>},
       {pick_lanes<uint16_t, short_row>, pick_lanes<uint16_t, one_window>, pick_lanes<uint16_t, two_windows>},
       {pick_lanes<float, short_row>, pick_lanes<float, one_window>, pick_lanes<float, two_windows>}},
      pick_pixels<larger(4 * width, 16)>};
  return kernels;
}

}  // namespace armnn_py::ARMNN_ISA
