# The host's kit. See docs/kit.md.
cmake_minimum_required(VERSION 3.19)
file(READ "${CMAKE_CURRENT_LIST_DIR}/package.json" wavelift_package)
string(JSON wavelift_version GET "${wavelift_package}" version)
project(wavelift VERSION ${wavelift_version} LANGUAGES CXX)

option(WAVELIFT_EXAMPLES "Build the examples. The emulator needs Vulkan." OFF)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" wavelift_is_top)
option(WAVELIFT_INSTALL "Install the kit." ${wavelift_is_top})
if(wavelift_is_top AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(wavelift include/wavelift.cpp)
add_library(wavelift::wavelift ALIAS wavelift)
target_compile_features(wavelift PUBLIC cxx_std_17)
target_include_directories(wavelift PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(wavelift PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON DEFINE_SYMBOL WAVELIFT_EXPORTS)

# A project in C alone links with a driver that knows nothing of C++'s runtime.
set(wavelift_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER wavelift_runtime INCLUDE REGEX "c\\+\\+|^m$")
foreach(library IN LISTS wavelift_runtime)
  target_link_libraries(wavelift INTERFACE "$<$<LINK_LANGUAGE:C>:${library}>")
endforeach()

if(WAVELIFT_INSTALL)
  set(wavelift_config "${CMAKE_INSTALL_LIBDIR}/cmake/wavelift")
  install(TARGETS wavelift EXPORT wavelift)
  install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" PATTERN "*.cpp" EXCLUDE)
  install(EXPORT wavelift NAMESPACE wavelift:: FILE waveliftConfig.cmake DESTINATION "${wavelift_config}")
  write_basic_package_version_file(waveliftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/waveliftConfigVersion.cmake" DESTINATION "${wavelift_config}")
endif()

if(WAVELIFT_EXAMPLES)
  enable_language(C)
  find_package(Vulkan REQUIRED)
  add_executable(wavelift-host examples/cpp/host.c)
  add_executable(wavelift-client examples/cpp/client.cpp)
  add_executable(wavelift-emulator examples/emulator/emulator.cpp)
  target_link_libraries(wavelift-host PRIVATE wavelift)
  target_link_libraries(wavelift-client PRIVATE wavelift)
  target_link_libraries(wavelift-emulator PRIVATE wavelift Vulkan::Vulkan)
endif()
