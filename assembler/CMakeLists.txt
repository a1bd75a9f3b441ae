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

# What C programs need: the intrinsics, and the runtime as an archive for the guest.
lacuna_tablegen(../share/lacuna/include/lacuna.h lacuna-tblgen --gen=intrinsics)
set(guest_includes ${PROJECT_SOURCE_DIR}/programs/include)
file(GLOB runtime_headers CONFIGURE_DEPENDS ${guest_includes}/*.h
     ${PROJECT_SOURCE_DIR}/programs/runtime/*.h)
file(GLOB runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/programs/runtime/*.c)
list(TRANSFORM runtime_sources REPLACE ".*/(.*)\\.c" "\\1.o" OUTPUT_VARIABLE runtime_objects)
set(runtime ${PROJECT_BINARY_DIR}/share/lacuna/runtime.a)
add_custom_command(
  OUTPUT ${runtime}
  COMMAND ${CMAKE_C_COMPILER} --target=riscv32 -march=rv32im -mno-relax -ffreestanding -O2
          -gline-tables-only -gembed-source -mllvm -use-unknown-locations=Disable
          -Wall -Wextra -Werror -I ${guest_includes}
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}/programs/= -fdebug-compilation-dir=.
          -c ${runtime_sources}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${runtime}
  COMMAND ${CMAKE_AR} rcs ${runtime} ${runtime_objects}
  DEPENDS ${runtime_sources} ${runtime_headers}
  COMMENT "Compiling the runtime for C programs")
add_custom_target(lacuna_c_support
                  DEPENDS ${runtime} ${PROJECT_BINARY_DIR}/share/lacuna/include/lacuna.h)
add_dependencies(lacuna-as lacuna_c_support)
