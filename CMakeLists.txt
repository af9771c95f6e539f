cmake_minimum_required(VERSION 3.21)
file(STRINGS armnn_py/__init__.py version_line REGEX "^__version__ = ")
string(REGEX MATCH "[0-9]+[.][0-9]+[.][0-9]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS armnn_py/__init__.py)
project(armnn_py VERSION ${version} LANGUAGES CXX)

option(ARMNN_PY_WERROR "Treat compiler warnings as errors" OFF)
option(ARMNN_PY_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})
option(ARMNN_PY_STATIC_RUN "Link armnn-run statically, so that it needs no library" OFF)
option(ARMNN_PY_FUZZER "For tools/fuzz-exported: build only the fuzzer, with the scalar kernels" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# A multiply-add that the compiler fuses on one target and not on another would change bits.
add_compile_options(-ffp-contract=off -fno-math-errno -fsigned-char -Wall -Wextra $<$<BOOL:${ARMNN_PY_WERROR}>:-Werror>)

# Requests to unroll or vectorise are hints, which clang cannot always follow.
add_compile_options($<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "armnn_py needs a 64-bit system, and this compiler builds for 32 bits. On a Raspberry Pi, install "
    "the 64-bit operating system: a 64-bit kernel under a 32-bit userland is not enough.")
endif()

string(REGEX MATCH "aarch64|arm64" is_arm "${CMAKE_SYSTEM_PROCESSOR}")

# Code that runs once for a model is compiled to be small.
set(ARMNN_PY_COLD_CODE $<$<CONFIG:Release>:-Os>)

find_package(Threads REQUIRED)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/operators/*.cpp cpp/runtime/*.cpp)
add_library(armnn_core STATIC ${core_sources})
add_library(armnn_py::core ALIAS armnn_core)
target_compile_features(armnn_core PUBLIC cxx_std_20)
target_include_directories(armnn_core PUBLIC cpp)
target_link_libraries(armnn_core PUBLIC Threads::Threads)

# The list for operators/registry.cpp: each `struct XSpec` in a header under cpp/operators is an operator X.
file(GLOB_RECURSE operator_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cpp cpp/operators/*.hpp)
foreach(header ${operator_headers})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cpp/${header})
  file(STRINGS cpp/${header} specs REGEX "^struct [A-Za-z0-9]+Spec ")
  if(specs)
    string(REGEX REPLACE "struct ([A-Za-z0-9]+)Spec {;?" " X(\\1)" entries "${specs}")
    string(APPEND operator_includes "#include \"${header}\"\n")
    string(APPEND operator_entries "${entries}")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/operator_list.hpp
  CONTENT "${operator_includes}#define ARMNN_FOR_EACH_OPERATOR(X)${operator_entries}\n")
set_source_files_properties(cpp/operators/registry.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated COMPILE_OPTIONS ${ARMNN_PY_COLD_CODE})

# Compiles kernels into the namespace armnn_py::<isa>, with the compiler flags that follow the sources.
function(add_kernels name isa sources)
  add_library(armnn_${name} OBJECT ${sources})
  target_include_directories(armnn_${name} PRIVATE cpp)
  target_compile_definitions(armnn_${name} PRIVATE ARMNN_ISA=${isa} ARMNN_ISA_HEADER="simd/${isa}.hpp")
  target_compile_options(armnn_${name} PRIVATE ${kernel_flags} ${ARGN})
  target_sources(armnn_core PRIVATE $<TARGET_OBJECTS:armnn_${name}>)
endfunction()

# The quantised kernels go by one more feature than the others: a dot product of bytes.
file(GLOB byte_sources CONFIGURE_DEPENDS cpp/kernels/quantized/*.cpp)
function(add_byte_kernels name isa)
  add_kernels(${name} ${isa} "${byte_sources}" ${ARGN})
  target_compile_definitions(armnn_${name} PRIVATE ARMNN_BYTES_ON_${isa} ARMNN_BYTES_HEADER="simd/bytes/${isa}.hpp")
endfunction()

# Without this, GCC vectorises no loop that clamps doubles. It changes no result.
set_source_files_properties(cpp/kernels/quantized/words.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/kernels/*.cpp)
function(add_instruction_set isa)
  add_kernels(${isa} ${isa} "${kernel_sources}" ${ARGN})
endfunction()

# The C library for a device is kept small: see docs/exporting.md. It has no use for the scalar kernels.
if(is_arm AND PROJECT_IS_TOP_LEVEL AND NOT ARMNN_PY_PYTHON AND NOT ARMNN_PY_FUZZER)
  target_compile_definitions(armnn_core PUBLIC ARMNN_PY_NEON_ONLY)
  target_compile_options(armnn_core PRIVATE ${ARMNN_PY_COLD_CODE} -fno-rtti)
  # Most operators leave all work to kernels. These have loops of their own.
  list(FILTER core_sources INCLUDE REGEX "operators/(movement|reductions|selection|signals)/|pack_|long_sums|_doubles")
  set_source_files_properties(${core_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  set(kernel_flags -fno-exceptions -fno-asynchronous-unwind-tables -fno-unwind-tables)
else()
  set(kernel_flags "")
  add_instruction_set(scalar)
  add_byte_kernels(scalar_bytes scalar)
endif()
if(ARMNN_PY_FUZZER)
  # Under the sanitisers, each further instruction set would take minutes to compile.
  target_precompile_headers(armnn_core PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <string> <vector>)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
  add_instruction_set(avx2 ${avx2_flags})
  add_instruction_set(avx512 ${avx512_flags})
  add_byte_kernels(avx2_bytes avx2 ${avx2_flags})
  add_byte_kernels(avx2_paired avx2 ${avx2_flags} -DARMNN_BYTES_PAIRED -falign-loops=64)
  set_target_properties(armnn_avx2_paired PROPERTIES SOURCES cpp/kernels/quantized/product.cpp)
  # The product's loop runs at the core's limit, so where it starts in a cache line shows in its speed.
  set_source_files_properties(cpp/kernels/quantized/product.cpp cpp/kernels/quantized/winograd.cpp PROPERTIES
    COMPILE_OPTIONS $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,armnn_avx2_bytes>:-falign-loops=64>)
  add_byte_kernels(avx512_vnni avx512 ${avx512_flags} -mavx512vnni)
  add_kernels(avx512_codes avx512 cpp/kernels/quantized/block_product.cpp ${avx512_flags} -mno-avx512vnni
    -DARMNN_BYTES_ON_avx512)
elseif(is_arm)
  # GCC's early scheduling hoists so many loads that the GEMM loop spills.
  set(neon_flags $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  # Allocating the registers loop by loop spills too. tools/python -m neon.guard checks the result.
  set_source_files_properties(cpp/kernels/gemm.cpp PROPERTIES
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fira-region=one>)
  # These optimisations would copy much code, mostly around a loop's last few elements. The 4-bit product needs them.
  set(copying -fno-ipa-cp-clone -fno-thread-jumps -fno-split-paths -fno-peel-loops --param=vect-epilogues-nomask=0)
  set(less_copying "$<$<CXX_COMPILER_ID:GNU>:${copying}>")
  add_instruction_set(neon ${neon_flags} "${less_copying}")
  set_source_files_properties(cpp/kernels/quantized/product.cpp PROPERTIES COMPILE_OPTIONS "${less_copying}")
  add_byte_kernels(neon_bytes neon ${neon_flags} -march=armv8-a)
  add_byte_kernels(neon_dot neon ${neon_flags} -march=armv8.2-a+dotprod)
  add_byte_kernels(neon_matrix neon ${neon_flags} -march=armv8.2-a+dotprod+i8mm)
  set_target_properties(armnn_neon_dot armnn_neon_matrix PROPERTIES
    SOURCES "cpp/kernels/quantized/product.cpp;cpp/kernels/quantized/block_product.cpp")
endif()

file(GLOB exported_sources CONFIGURE_DEPENDS cpp/exported/*.cpp)
add_library(armnn_exported OBJECT ${exported_sources})
target_link_libraries(armnn_exported PRIVATE armnn_core)
target_compile_options(armnn_exported PRIVATE ${ARMNN_PY_COLD_CODE})
set_source_files_properties(cpp/exported/format.cpp PROPERTIES
  COMPILE_DEFINITIONS ARMNN_PY_VERSION="${PROJECT_VERSION}")

# Only its headers are used, so the host's serve a cross-build too. The Python module needs none: it has the package.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flexbuffers.h PATHS /usr/include CMAKE_FIND_ROOT_PATH_BOTH)
if(EXISTS ${FLATBUFFERS_INCLUDE_DIR}/flatbuffers/base.h)
  file(STRINGS ${FLATBUFFERS_INCLUDE_DIR}/flatbuffers/base.h version_lines REGEX "^#define FLATBUFFERS_VERSION_")
  string(REGEX MATCHALL "[0-9]+" numbers "${version_lines}")
  list(JOIN numbers . flatbuffers_version)
endif()
if("${flatbuffers_version}" VERSION_GREATER_EQUAL 2.0.8 AND NOT SKBUILD_STATE STREQUAL "wheel")
  add_subdirectory(cpp/c)
elseif(PROJECT_IS_TOP_LEVEL AND NOT ARMNN_PY_PYTHON)
  message(FATAL_ERROR "The C library needs the headers of FlatBuffers 2.0.8 or later. On Debian: "
    "apt-get install libflatbuffers-dev. Or give their folder with -DFLATBUFFERS_INCLUDE_DIR.")
endif()

if(NOT ARMNN_PY_PYTHON)
  return()
endif()

set(PYBIND11_FINDPYTHON ON CACHE BOOL "")
find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/python/*.cpp)
pybind11_add_module(_native NO_EXTRAS ${binding_sources})
# pybind11 is slow to compile, so the bindings are one unit.
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(_native PRIVATE -O2)
target_link_libraries(_native PRIVATE armnn_exported armnn_core)
install(TARGETS _native DESTINATION armnn_py)
