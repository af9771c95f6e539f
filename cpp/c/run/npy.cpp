#include "c/run/npy.hpp"

#include <unistd.h>

#include <charconv>
#include <cstring>
#include <fstream>

#include "c/open.hpp"
#include "runtime/stages.hpp"

namespace armnn_py::exported {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

// Such as "<f4".
std::string code_of(const DataType& type) {
  const std::string name = type.name, bits = std::to_string(8 * type.bytes);
  const char kind = name == "bool" ? 'b' : name == "float" + bits ? 'f' : name == "int" + bits ? 'i' : 'u';
  return {type.bytes == 1 ? '|' : '<', kind, char('0' + type.bytes)};
}

// What the header has between `key` and `end`.
std::string_view entry_of(std::string_view header, std::string_view key, char end) {
  const std::size_t found = header.find(key);
  require(found != header.npos, "it is no plain array, or its header is damaged");
  header.remove_prefix(found + key.size());
  return header.substr(0, header.find(end));
}

Sizes shape_in(std::string_view text) {
  Sizes shape;
  for (std::size_t start; (start = text.find_first_not_of(", ")) != text.npos;) {
    const auto [end, error] = std::from_chars(text.data() + start, text.data() + text.size(), shape.emplace_back());
    require(error == std::errc() && shape.back() >= 0, "its shape is damaged");
    text.remove_prefix(end - text.data());
  }
  return shape;
}

OwnedTensor parse_npy(std::string_view file, const DataType& type) {
  require(file.starts_with(npy_magic) && file.size() >= 12, "it is not a .npy file");
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4, start = 8 + length_bytes;
  std::size_t length = 0;
  std::memcpy(&length, file.data() + 8, length_bytes);
  require(length <= file.size() - start, "it is cut short");
  const std::string_view header = file.substr(start, length), data = file.substr(start + length);
  if (const std::string_view code = entry_of(header, "'descr': '", '\''); code != code_of(type)) {
    throw InvalidArgument("its type is " + in_quotes(code) + "; expected " + in_quotes(code_of(type)) + ", for " +
                          type.name);
  }
  require(entry_of(header, "'fortran_order': ", ',') == "False",
          "it is in Fortran order; save numpy.ascontiguousarray of it");
  const Sizes shape = shape_in(entry_of(header, "'shape': (", ')'));
  require(bytes_for(type, shape) == std::ssize(data), "its length does not fit its shape");
  Memory memory(std::ssize(data));
  std::memcpy(memory.data(), data.data(), data.size());
  return {{&type, shape, {memory.data(), data.size()}}, std::move(memory)};
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  std::string header =
      "{'descr': '" + code_of(*tensor.type) + "', 'fortran_order': False, 'shape': " + shape_text(tensor.shape) + ", }";
  header.resize(round_up(std::ssize(header) + 11, 64) - 11, ' ');
  header += '\n';
  std::ofstream file(path, std::ios::binary);
  file << npy_magic << '\1' << '\0' << char(header.size()) << char(header.size() >> 8) << header;
  file.write(reinterpret_cast<const char*>(tensor.bytes.data()), std::ssize(tensor.bytes));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write in " + path.parent_path().string());
}

}  // namespace

std::string shape_text(const Sizes& shape) {
  std::string text = "(";
  for (const Size size : shape) text.append(text.size() > 1 ? ", " : "").append(std::to_string(size));
  return text + (shape.size() == 1 ? ",)" : ")");
}

OwnedTensor read_npy(const std::string& path, const DataType& type) {
  const Constant file = bytes_of_file(path);
  const std::string_view content(reinterpret_cast<const char*>(file.data.get()), file.bytes);
  return in_layer(path, [&] { return parse_npy(content, type); });
}

void write_npy_files(const std::filesystem::path& folder, const std::vector<Tensor>& tensors) {
  const auto name = [](std::size_t i) { return std::to_string(i) + ".npy"; };
  const auto draft = [&](std::size_t i) { return folder / ("." + name(i) + "." + std::to_string(getpid())); };
  std::filesystem::create_directories(folder);
  try {
    for (std::size_t i = 0; i < tensors.size(); ++i) write_npy(draft(i), tensors[i]);
    for (std::size_t i = 0; i < tensors.size(); ++i) std::filesystem::rename(draft(i), folder / name(i));
  } catch (...) {
    for (std::size_t i = 0; i < tensors.size(); ++i) unlink(draft(i).c_str());
    throw;
  }
}

}  // namespace armnn_py::exported
