lacuna_library(lacuna_library .)
target_link_libraries(lacuna_library PUBLIC lacuna_assembler lacuna_onnx lacuna_simulator
                                     PRIVATE LLVMBinaryFormat)
