# The Python package. pip builds it for a wheel, and a checkout builds it into build/python once
# `./dev test` has put nanobind into .venv. No other build looks for Python.
if(NOT SKBUILD)
  file(GLOB nanobind_folder ${PROJECT_SOURCE_DIR}/.venv/lib/*/site-packages/nanobind)
  if(NOT nanobind_folder OR LACUNA_SANITIZE)
    return()
  endif()
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG HINTS ${nanobind_folder})

file(GLOB sources CONFIGURE_DEPENDS extension/*.cpp)
nanobind_add_module(lacuna_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_definitions(lacuna_python PRIVATE LACUNA_VERSION="${PROJECT_VERSION}")
target_link_libraries(lacuna_python PRIVATE lacuna_library LLVMSupport)
# Another module in the process may bring an LLVM of its own.
target_link_options(lacuna_python PRIVATE -Wl,--exclude-libs,ALL)
add_dependencies(lacuna_python lacuna)

set(package ${PROJECT_BINARY_DIR}/python/lacuna)
set_target_properties(lacuna_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS lacuna_python LIBRARY DESTINATION . COMPONENT python)
  install(FILES _lacuna_command.py DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT python)
else()
  # Links give the package an installed one's shape, and let edits take effect without a build.
  file(GLOB parts CONFIGURE_DEPENDS lacuna/*)
  file(MAKE_DIRECTORY ${package})
  foreach(part IN LISTS parts ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/share)
    cmake_path(GET part FILENAME name)
    if(NOT name STREQUAL __pycache__)
      file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
    endif()
  endforeach()
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_lacuna_command.py ${package}/../_lacuna_command.py SYMBOLIC)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/programs ${PROJECT_BINARY_DIR}/share/lacuna/programs SYMBOLIC)
endif()
