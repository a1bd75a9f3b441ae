file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lacuna-tblgen ${sources})
target_link_libraries(lacuna-tblgen PRIVATE LLVMTableGen fmt::fmt)
# It runs for a moment during the build, so its own compile time is what counts.
target_compile_options(lacuna-tblgen PRIVATE -O0 -fno-sanitize=all)
target_link_options(lacuna-tblgen PRIVATE -fno-sanitize=all)
set_target_properties(lacuna-tblgen PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
