#include "exported/format.hpp"

#include <array>
#include <charconv>
#include <cstring>

namespace armnn_py::exported {
namespace {

static_assert(std::endian::native == std::endian::little, "exported files are mapped, and are little-endian");

// The one at place n turns a description of format n + 1 into one of format n + 2. Each change to a released spec needs
// one, apart from a new flag, list or optional field whose absence means what it meant before.
using Migration = void (*)(Node& description, Constant& data);
const std::vector<Migration> migrations{};

Constant part_of(const Constant& whole, Size offset, Size bytes) {
  expect(offset >= 0 && bytes >= 0 && offset <= whole.bytes && bytes <= whole.bytes - offset,
         "a part of it lies beyond its end");
  return {{whole.data, whole.data.get() + offset}, bytes};
}

std::array<int, 3> numbers_in(std::string_view release) {
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    const auto [end, error] = std::from_chars(release.data(), release.data() + release.size(), number);
    expect(error == std::errc(), "its release is not three numbers");
    release.remove_prefix(std::min<std::size_t>(end - release.data() + 1, release.size()));
  }
  return numbers;
}

}  // namespace

Size format_version() { return 1 + std::ssize(migrations); }

const char* release() { return ARMNN_PY_VERSION; }

Parts parts_of(const Constant& file) {
  expect(file.bytes >= std::ssize(magic) && std::memcmp(file.data.get(), magic.data(), magic.size()) == 0,
         "it does not begin as one does. `armnn-py export` makes one from an ONNX or TFLite model");
  expect(file.bytes >= alignment, "it is cut short");
  Size sizes[2];
  std::memcpy(sizes, file.data.get() + magic.size(), sizeof sizes);
  const auto [description_bytes, data_bytes] = sizes;
  expect(description_bytes > 0 && description_bytes <= max_description_bytes,
         "its description is empty, or larger than 256 MiB");
  const Size end = alignment + description_bytes, start = round_up(end + 1, alignment);
  expect(data_bytes >= 0 && file.bytes - start >= data_bytes, "it is cut short");
  expect(file.bytes - start == data_bytes, "there are bytes after its end");
  // The verifier of FlexBuffers does not see to it that a key ends.
  expect(file.data.get()[end] == std::byte{0}, "no zero follows its description");
  return {part_of(file, alignment, description_bytes), part_of(file, start, data_bytes)};
}

Contents::Contents(Node decoded, Constant file_data) : description(std::move(decoded)), data(std::move(file_data)) {
  const std::string& writer = description.field<std::string>("release");
  const Size format = description.field<Size>("format");
  if (format > format_version() || numbers_in(writer) > numbers_in(release())) {
    throw Unsupported("the file was exported by armnn_py " + writer + " in format " + std::to_string(format) +
                      ", and this is " + release() + ", which reads up to format " + std::to_string(format_version()) +
                      "; upgrade it, or export the model with this release");
  }
  expect(format >= 1, "its format is below 1");
  for (const Migration migrate : std::span(migrations).subspan(format - 1)) migrate(description, data);
}

Constant Contents::block(const Node& record) const {
  const Size offset = record.field<Size>("offset");
  expect(offset % alignment == 0, "a tensor is not aligned");
  return part_of(data, offset, record.field<Size>("bytes"));
}

}  // namespace armnn_py::exported
