#include "operators/selection/unique.hpp"

#include <compare>

#include "operators/core/by_number_type.hpp"
#include "operators/core/sort_key.hpp"

namespace armnn_py {
namespace {

using Key = std::uint64_t;
using WriteKeys = void (*)(const Call& call, Size count, Key* keys);

template <class T>
void write_keys(const Call& call, Size count, Key* keys) {
  std::transform(call.input<T>(0), call.input<T>(0) + count, keys, sort_key<T>);
}

void write_bool_keys(const Call& call, Size count, Key* keys) {
  std::transform(call.inputs[0], call.inputs[0] + count, keys, [](std::byte value) { return value != std::byte(); });
}

class Unique final : public Operator {
 public:
  Unique(const UniqueSpec& spec, WriteKeys write) : spec_(spec), write_keys_(write) {
    const Size list_bytes = product({spec.rows, sizeof(Size)});
    variant = "sort";
    input_bytes = {product({spec.rows, spec.columns, bytes_of(spec.type)})};
    output_bytes = {sizeof(Size), list_bytes, list_bytes, list_bytes};
    keys_ = reserve<Key>(spec.rows * spec.columns);
    entries_ = reserve<Entry>(spec.rows);
  }

  Failure run(const Call& call) const override {
    const Size rows = spec_.rows, columns = spec_.columns;
    Key* const keys = keys_.of(call);
    Entry* const entries = entries_.of(call);
    write_keys_(call, rows * columns, keys);
    for (Size row = 0; row < rows; ++row) entries[row] = {columns > 0 ? keys[row * columns] : 0, row};
    const auto compare = [&](const Entry& a, const Entry& b) {
      if (a.leading != b.leading || columns <= 1) return a.leading <=> b.leading;
      const Key *const left = keys + a.row * columns, *const right = keys + b.row * columns;
      return std::lexicographical_compare_three_way(left, left + columns, right, right + columns);
    };
    std::sort(entries, entries + rows, [&](const Entry& a, const Entry& b) {
      const auto order = compare(a, b);
      return order != 0 ? order < 0 : a.row < b.row;
    });

    Size *const firsts = call.output<Size>(1), *const inverse = call.output<Size>(2);
    Size *const counts = call.output<Size>(3), distinct = 0;
    for (Size i = 0; i < rows; ++i) {
      if (i == 0 || compare(entries[i - 1], entries[i]) != 0) firsts[distinct++] = entries[i].row;
      inverse[entries[i].row] = distinct - 1;
    }
    if (!spec_.sorts) renumber_by_occurrence(firsts, inverse, distinct, counts);
    std::fill(firsts + distinct, firsts + rows, 0);
    std::fill_n(counts, rows, 0);
    for (Size row = 0; row < rows; ++row) ++counts[inverse[row]];
    *call.output<Size>(0) = distinct;
    return nullptr;
  }

 private:
  // With the row's first key at hand, most comparisons need no other memory.
  struct Entry {
    Key leading;
    Size row;
  };

  void renumber_by_occurrence(Size* firsts, Size* inverse, Size distinct, Size* new_numbers) const {
    std::fill_n(new_numbers, distinct, -1);
    for (Size row = 0, next = 0; row < spec_.rows; ++row) {
      Size& number = new_numbers[inverse[row]];
      if (number < 0) firsts[number = next++] = row;
      inverse[row] = number;
    }
  }

  UniqueSpec spec_;
  WriteKeys write_keys_;
  Scratch<Key> keys_;
  Scratch<Entry> entries_;
};

}  // namespace

OperatorPointer make_operator(const Target&, const UniqueSpec& spec) {
  if (spec.type == ElementType::boolean) return new_operator<Unique>(spec, write_bool_keys);
  return new_operator<Unique>(spec, by_number_type(spec.type, []<class T>(T) { return write_keys<T>; }));
}

}  // namespace armnn_py
