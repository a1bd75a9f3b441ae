lacuna_library(lacuna_library .)
target_link_libraries(lacuna_library PUBLIC lacuna_simulator $<TARGET_NAME_IF_EXISTS:lacuna_assembler> lacuna_tensor_files
                      $<TARGET_NAME_IF_EXISTS:lacuna_onnx> PRIVATE LLVMBinaryFormat)
