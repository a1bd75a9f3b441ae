add_subdirectory(tensor_files)

# What callers link: it starts lacuna-as, the compiler and the linker, and holds no MC target.
lacuna_library(lacuna_assembler .)
target_link_libraries(lacuna_assembler PUBLIC lacuna_tensor_files
                      PRIVATE LLVMDebugInfoDWARF LLVMObject LLVMSupport)

lacuna_library(lacuna_mc mc)
target_link_libraries(lacuna_mc PUBLIC lacuna_assembler PRIVATE Boost::headers LLVMMCParser LLVMMC)
foreach(part IN ITEMS asm-matcher emitter instr-info register-info)
  lacuna_tablegen(assembler/${part}.inc llvm-tblgen -gen-${part})
  target_sources(lacuna_mc PRIVATE ${LACUNA_GENERATED_DIR}/assembler/${part}.inc)
endforeach()

add_executable(lacuna-as helper/main.cpp)
target_link_libraries(lacuna-as PRIVATE lacuna_mc)
