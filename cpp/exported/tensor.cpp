#include "exported/tensor.hpp"

#include <cstring>

namespace armnn_py::exported {
namespace {

constexpr DataType data_types[] = {
    {"float32", 4, 0x7fff'ffff, 0x7f80'0000},
    {"float16", 2, 0x7fff, 0x7c00},
    {"bfloat16", 2, 0x7fff, 0x7f80},
    {"float64", 8, INT64_MAX, 0x7ff0'0000'0000'0000},
    {"int8", 1},
    {"uint8", 1},
    {"int16", 2},
    {"uint16", 2},
    {"int32", 4},
    {"uint32", 4},
    {"int64", 8},
    {"uint64", 8},
    {"bool", 1, 0xff, 0},
    {"int4", 1},
    {"uint4", 1},
    {"int2", 1},
    {"uint2", 1},
    {"float8_e4m3fn", 1, 0x7f, 0x7e},
    {"float8_e4m3fnuz", 1},
    {"float8_e5m2", 1, 0x7f, 0x7c},
    {"float8_e5m2fnuz", 1},
    {"float8_e8m0fnu", 1},
    {"float6_e2m3fn", 1},
    {"float6_e3m2fn", 1},
    {"float4_e2m1fn", 1},
};

}  // namespace

const DataType& DataType::named(std::string_view name) {
  const auto found = std::ranges::find(data_types, name, &DataType::name);
  if (found == std::end(data_types)) throw InvalidArgument("there is no data type " + in_quotes(name));
  return *found;
}

Size bytes_for(const DataType& type, const Sizes& shape) {
  Size bytes = type.bytes;
  for (const Size size : shape) bytes = product({bytes, size});
  return bytes;
}

Tensor tensor_in(const Contents& file, const Node& record) {
  Tensor tensor{&DataType::named(record.field<std::string>("type")), {}, file.block(record).span()};
  for (const Node& size : record.field<Node::List>("shape")) tensor.shape.push_back(size.as<Size>("shape"));
  expect(std::ssize(tensor.shape) <= max_rank && bytes_for(*tensor.type, tensor.shape) == std::ssize(tensor.bytes),
         "a tensor's bytes do not fit its shape");
  return tensor;
}

std::string digest(const DataType& type, std::span<const std::byte> bytes) {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (Size start = 0; start + type.bytes <= std::ssize(bytes); start += type.bytes) {
    std::uint64_t element = 0;
    std::memcpy(&element, &bytes[start], type.bytes);
    if ((element & type.mask) > type.highest) element = UINT64_MAX;
    for (Size i = 0; i < type.bytes; ++i) hash = (hash ^ (element >> 8 * i & 0xff)) * 0x100'0000'01b3;
  }
  std::string text;
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[hash >> shift & 15];
  return text;
}

}  // namespace armnn_py::exported
