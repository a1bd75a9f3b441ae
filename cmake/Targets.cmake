# What every target of the project has in common.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(LACUNA_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

# Contraction would fuse multiplies and adds on some hosts only, and so change results.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                    -ffunction-sections -fdata-sections)
# libstdc++ 12 trips over its own deprecations in std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)
add_compile_definitions(HWY_WANT_AVX3_DL "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3)")
add_link_options(-fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR} ${LACUNA_GENERATED_DIR})
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})

# With paths relative to the source folder, a wheel reuses the objects of any other checkout.
find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(LACUNA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(LACUNA_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# lacuna_generated(FILE): adds a custom command's output to what the linter needs built.
add_custom_target(generated_headers)
function(lacuna_generated file)
  cmake_path(GET file STEM name)
  add_custom_target(generate_${name} DEPENDS ${file})
  add_dependencies(generated_headers generate_${name})
endfunction()

# lacuna_library(NAME FOLDER...): a static library of the sources that lie directly in the folders.
function(lacuna_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY LACUNA_LIBRARIES ${name})
  # Highway includes such a file once for each target, so a unity build cannot join it to others.
  foreach(source IN LISTS sources)
    file(STRINGS ${source} is_per_target REGEX "hwy/foreach_target.h")
    if(is_per_target)
      set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()
