# The C library and armnn-run. They share their objects with the Python module.
include(CheckLinkerFlag)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Through a link, since a cross-compiler must not see the host's other headers.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${FLATBUFFERS_INCLUDE_DIR}/flatbuffers ${CMAKE_CURRENT_BINARY_DIR}/include/flatbuffers SYMBOLIC)
add_library(armnn_flatbuffers INTERFACE)
target_include_directories(armnn_flatbuffers SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
# The first would need FlatBuffers' compiled library, and the second would abort on a bad file.
target_compile_definitions(armnn_flatbuffers INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0 NDEBUG)

add_library(armnn_c OBJECT annx.cpp open.cpp)
target_link_libraries(armnn_c PRIVATE armnn_core armnn_flatbuffers)
target_compile_options(armnn_c PRIVATE ${ARMNN_PY_COLD_CODE})

get_target_property(kernel_objects armnn_core SOURCES)
list(FILTER kernel_objects INCLUDE REGEX TARGET_OBJECTS)
set(objects $<TARGET_OBJECTS:armnn_c> $<TARGET_OBJECTS:armnn_exported> $<TARGET_OBJECTS:armnn_core> ${kernel_objects})

if(ARMNN_PY_FUZZER)
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/fuzzer/*.cpp)
  add_executable(fuzz_exported ${fuzzer_sources} ${objects})
  target_include_directories(fuzz_exported PRIVATE ..)
  target_link_libraries(fuzz_exported PRIVATE armnn_flatbuffers)
  # What the mutator does is no guide to new inputs. Its checks would only cost time.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/fuzzer/mutator.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link,undefined)
  # The other instruction sets' kernels are named, but never called.
  target_link_options(fuzz_exported PRIVATE -fsanitize=fuzzer -no-pie LINKER:--unresolved-symbols=ignore-all)
  set_target_properties(fuzz_exported PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  return()
endif()

add_library(annx SHARED ${objects})
# The standard library's templates would be exported too.
target_link_options(annx PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/annx.map)
target_link_libraries(annx PRIVATE -pthread)
set_target_properties(annx PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME shared)

add_library(annx_static STATIC ${objects})
# A project in plain C links with its C compiler.
target_link_libraries(annx_static INTERFACE stdc++ m -pthread)
set_target_properties(annx_static PROPERTIES OUTPUT_NAME annx EXPORT_NAME static)

configure_file(annx.h ${PROJECT_BINARY_DIR}/include/annx.h COPYONLY)
foreach(library annx annx_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_dependencies(${library} armnn_core)
endforeach()
add_library(annx::shared ALIAS annx)
add_library(annx::static ALIAS annx_static)

file(GLOB command_sources CONFIGURE_DEPENDS run/*.cpp)
add_executable(armnn-run ${command_sources} ${objects})
add_dependencies(armnn-run armnn_core)
target_include_directories(armnn-run PRIVATE .. ${PROJECT_BINARY_DIR}/include)
target_compile_options(armnn-run PRIVATE ${ARMNN_PY_COLD_CODE})
target_link_libraries(armnn-run PRIVATE -pthread $<$<BOOL:${ARMNN_PY_STATIC_RUN}>:-static>)
# Loading the C++ runtime takes about 3% of a small model's whole command.
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" ARMNN_PY_HAS_STATIC_RUNTIME)
target_link_options(armnn-run PRIVATE "$<$<BOOL:${ARMNN_PY_HAS_STATIC_RUNTIME}>:-static-libstdc++;-static-libgcc>")
set_target_properties(annx annx_static armnn-run PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# pip installs only the Python module.
if(SKBUILD)
  return()
endif()
install(TARGETS annx annx_static EXPORT annx)
install(TARGETS armnn-run)
install(FILES annx.h TYPE INCLUDE)
install(EXPORT annx FILE annx-config.cmake NAMESPACE annx:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/annx)
write_basic_package_version_file(annx-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/annx-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/annx)
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(annx.pc.in annx.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/annx.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
