# oneDNN's own package file asks for OpenCL's development files, which the peer does not need.
find_library(ONEDNN_LIBRARY dnnl)
if(ONEDNN_LIBRARY)
  add_executable(onednn_peer EXCLUDE_FROM_ALL onednn_peer.cpp)
  target_link_libraries(onednn_peer PRIVATE ${ONEDNN_LIBRARY} fmt::fmt)
  set_target_properties(onednn_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
