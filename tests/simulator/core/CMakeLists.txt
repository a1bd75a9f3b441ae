lacuna_test(core_test lacuna_library)
target_compile_definitions(core_test PRIVATE
  LACUNA_TOOL_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" LACUNA_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
