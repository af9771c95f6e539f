// NumPy does the work of DLPack, but knows no bfloat16 or float8. Those pass through it as unsigned integers.
#include "python/bindings.hpp"

namespace armnn_py {
namespace {

// The leading fields of DLPack's DLTensor and DLManagedTensorVersioned. A DLManagedTensor begins with its DLTensor.
struct Tensor {
  void* data;
  std::int32_t device_type, device_id, rank;
  std::uint8_t type_code, bits;
  std::uint16_t lanes;
};
struct VersionedTensor {
  std::uint32_t major, minor;
  void *context, *deleter;
  std::uint64_t flags;
  Tensor tensor;
};

Tensor& tensor_in(const py::capsule& capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) return *capsule.get_pointer<Tensor>();
  if (!PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned"))
    throw py::buffer_error("it gives no unused DLPack tensor");
  VersionedTensor& versioned = *capsule.get_pointer<VersionedTensor>();
  if (versioned.major != 1) throw py::buffer_error("its DLPack has version " + std::to_string(versioned.major));
  return versioned.tensor;
}

}  // namespace

void bind_dlpack(py::module_& module) {
  module.def("dlpack_type", [](const py::capsule& capsule) {
    const Tensor& tensor = tensor_in(capsule);
    return std::pair(tensor.type_code, tensor.bits);
  });
  module.def("set_dlpack_type_code",
             [](const py::capsule& capsule, std::uint8_t code) { tensor_in(capsule).type_code = code; });
}

}  // namespace armnn_py
