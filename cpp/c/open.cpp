#include "c/open.hpp"

#include <flatbuffers/flexbuffers.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <system_error>

namespace armnn_py::exported {
namespace {

class Decoder {
 public:
  // Parts of a FlexBuffer may be shared, so a small one could unfold into any amount. No writer of ours does that.
  explicit Decoder(Size bytes) : room_(bytes) {}

  Node decode(flexbuffers::Reference item, Size depth) {
    expect(depth <= max_nesting, "its description is nested more than 16 deep");
    switch (item.GetType()) {
      case flexbuffers::FBT_NULL:
        return {};
      case flexbuffers::FBT_BOOL:
        return {item.AsBool()};
      case flexbuffers::FBT_INT:
        return {Size(item.AsInt64())};
      case flexbuffers::FBT_FLOAT:
        return {item.AsDouble()};
      case flexbuffers::FBT_STRING:
        return {text_of(item.AsString().c_str(), item.AsString().size())};
      case flexbuffers::FBT_BLOB:
        return {Node::Blob{text_of(item.AsBlob().data(), item.AsBlob().size())}};
      case flexbuffers::FBT_VECTOR:
        return {list_of(item.AsVector(), depth)};
      case flexbuffers::FBT_MAP:
        return {map_of(item.AsMap(), depth)};
      default:
        throw Damaged("its description holds a value of an unknown kind");
    }
  }

 private:
  void spend(std::size_t bytes) { expect((room_ -= Size(bytes)) >= 0, "its description repeats itself"); }

  std::string text_of(const void* start, std::size_t bytes) {
    spend(bytes);
    return {static_cast<const char*>(start), bytes};
  }

  Node::List list_of(const flexbuffers::Vector& items, Size depth) {
    spend(items.size());
    Node::List list;
    list.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) list.push_back(decode(items[i], depth + 1));
    return list;
  }

  Node::Map map_of(const flexbuffers::Map& record, Size depth) {
    const flexbuffers::TypedVector keys = record.Keys();
    const flexbuffers::Vector values = record.Values();
    expect(keys.size() == values.size(), "a record has not one name for each field");
    spend(keys.size());
    Node::Map map;
    map.reserve(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const char* const name = keys[i].AsKey();
      expect(strnlen(name, max_name_bytes + 1) <= max_name_bytes, "a field's name is longer than 64 bytes");
      map.push_back({name, decode(values[i], depth + 1)});
    }
    return map;
  }

  Size room_;
};

}  // namespace

Constant bytes_of_file(const std::string& path) {
  const auto fail = [&] { throw std::system_error(errno, std::generic_category(), "cannot read " + path); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status;
  if (!file || fstat(fileno(file.get()), &status) != 0) fail();
  if (const Size bytes = status.st_size; S_ISREG(status.st_mode) && bytes > 0) {
    void* const pages = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
    if (pages == MAP_FAILED) fail();
    return {{static_cast<std::byte*>(pages), [bytes](std::byte* start) { munmap(start, bytes); }}, bytes};
  }
  const auto content = std::make_shared<std::vector<std::byte>>();
  for (std::byte part[1 << 12]; const std::size_t count = std::fread(part, 1, sizeof part, file.get());) {
    content->insert(content->end(), part, part + count);
  }
  if (std::ferror(file.get())) fail();
  return {{content, content->data()}, std::ssize(*content)};
}

Contents decode(const Constant& file) {
  const auto [description, data] = parts_of(file);
  const auto* const start = reinterpret_cast<const std::uint8_t*>(description.data.get());
  // Without this, the verifier walks a shared part once for each use.
  std::vector<std::uint8_t> seen;
  expect(flexbuffers::VerifyBuffer(start, description.bytes, &seen), "its description is no valid FlexBuffer");
  return {Decoder(description.bytes).decode(flexbuffers::GetRoot(start, description.bytes), 0), data};
}

}  // namespace armnn_py::exported
