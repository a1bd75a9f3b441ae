add_subdirectory(onnx)
add_subdirectory(library)
add_subdirectory(cli)
add_subdirectory(python)
