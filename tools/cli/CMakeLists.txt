file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lacuna ${sources})
target_link_libraries(lacuna PRIVATE lacuna_library CLI11::CLI11)
add_dependencies(lacuna lacuna-as)
# Parsing flags takes no time worth optimising, and CLI11 takes long to optimise.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS LACUNA_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS "-O0;-fno-sanitize=all")

# The build tree has the installed tree's shape, so programs find their includes in both.
file(GLOB shipped_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/programs/include/*)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lacuna/include)
foreach(file IN LISTS shipped_files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/lacuna/include/${name} COPYONLY)
endforeach()
