add_subdirectory(generator)

file(GLOB description_files CONFIGURE_DEPENDS description/*.td)
set(LACUNA_DESCRIPTION_FILES ${description_files} CACHE INTERNAL "")

# lacuna_tablegen(OUTPUT TOOL ACTION): writes generated/OUTPUT from the ISA's description.
function(lacuna_tablegen output tool action)
  set(description ${PROJECT_SOURCE_DIR}/isa/description)
  set(path ${LACUNA_GENERATED_DIR}/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${tool} ${action} ${description}/Lacuna.td -I ${description} -I ${LLVM_INCLUDE_DIRS}
            --write-if-changed -o ${path}
    DEPENDS ${tool} ${LACUNA_DESCRIPTION_FILES}
    COMMENT "Generating ${output}")
  lacuna_generated(${path})
endfunction()

lacuna_tablegen(isa/opcode.h lacuna-tblgen --gen=opcodes)
lacuna_tablegen(isa/instruction_tables.inc lacuna-tblgen --gen=instruction-tables)
lacuna_tablegen(docs/instructions.md lacuna-tblgen --gen=reference)

lacuna_library(lacuna_isa . formats)
target_link_libraries(lacuna_isa PUBLIC fmt::fmt PRIVATE hwy::hwy LLVMSupport)
target_sources(lacuna_isa PRIVATE ${LACUNA_GENERATED_DIR}/isa/opcode.h
  ${LACUNA_GENERATED_DIR}/isa/instruction_tables.inc ${LACUNA_GENERATED_DIR}/docs/instructions.md)
