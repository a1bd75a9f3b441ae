lacuna_library(lacuna_tensor_files .)
target_link_libraries(lacuna_tensor_files PUBLIC lacuna_isa PRIVATE Boost::headers LLVMSupport)
