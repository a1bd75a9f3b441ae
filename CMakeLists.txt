cmake_minimum_required(VERSION 3.25)

# The interpreter needs `musttail`, and the assembler links LLVM 19, so clang 19 is the default.
# Under pip, CXX is merely the compiler that built Python.
if(NOT DEFINED CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  find_program(clang clang++-19 NO_CACHE)
  find_program(lld ld.lld-19 NO_CACHE)
  if(NOT clang OR NOT lld)
    message(FATAL_ERROR "Lacuna is built with the compiler clang++-19 and the linker ld.lld-19. "
      "Install them with `sudo apt install clang-19 lld-19`, or all that it needs with `./dev build`.")
  endif()
  set(CMAKE_C_COMPILER clang-19)
  set(CMAKE_CXX_COMPILER clang++-19)
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")

project(Lacuna VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Assembler, simulator and profiler for a sparse neural-network accelerator")

option(LACUNA_TESTS "Build the tests" ON)
option(LACUNA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LACUNA_FUZZ "Instrument for libFuzzer, and link the fuzz targets" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Targets.cmake)

add_subdirectory(isa)
add_subdirectory(assembler)
add_subdirectory(simulator)
add_subdirectory(tools)
include(cmake/Install.cmake)

if(LACUNA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
