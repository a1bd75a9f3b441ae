lacuna_library(lacuna_units memory units units/mac units/vector)
target_link_libraries(lacuna_units PUBLIC lacuna_isa PRIVATE hwy::hwy TBB::tbb LLVMSupport)
