lacuna_library(lacuna_library .)
target_link_libraries(lacuna_library PUBLIC lacuna_simulator lacuna_assembler lacuna_tensor_files
                      lacuna_onnx PRIVATE LLVMBinaryFormat)
