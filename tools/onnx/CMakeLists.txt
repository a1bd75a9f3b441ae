# Debian's libonnx_proto builds its reflection tables whenever a process starts. Classes generated
# from ONNX's own schema need only protobuf's lite runtime, which costs nothing until it is used.
find_package(Protobuf REQUIRED)
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED)
protobuf_generate_cpp(schema_source schema_header ${ONNX_SCHEMA})
lacuna_generated(${schema_header})
set_source_files_properties(${schema_source} PROPERTIES COMPILE_OPTIONS "-w;-fno-sanitize=undefined")

lacuna_library(lacuna_onnx . model lowering operators schedule emit)
target_sources(lacuna_onnx PRIVATE ${schema_source})
target_include_directories(lacuna_onnx SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lacuna_onnx PUBLIC lacuna_tensor_files lacuna_simulator
                                  PRIVATE protobuf::libprotobuf-lite LLVMSupport)
# The time goes into moving weights, which other libraries do.
target_compile_options(lacuna_onnx PRIVATE $<$<CONFIG:Release>:-O1>)
