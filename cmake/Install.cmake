# What `cmake --install`, cpack and pip put in place. The `runtime` component is the program with
# all that it finds beside itself, and `development` is the C++ library.
include(CMakePackageConfigHelpers)

# lacuna looks for its files in ../share, so these two folders are not for the user to choose.
install(TARGETS lacuna lacuna-as RUNTIME DESTINATION bin COMPONENT runtime)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/lacuna DESTINATION share COMPONENT runtime
        REGEX /share/lacuna/programs$ EXCLUDE)
install(DIRECTORY programs simulator/timing/presets DESTINATION share/lacuna COMPONENT runtime
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/lacuna COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/lacuna RENAME copyright COMPONENT runtime)

get_property(libraries GLOBAL PROPERTY LACUNA_LIBRARIES)
list(REMOVE_ITEM libraries lacuna_mc)
foreach(library IN LISTS libraries)
  # Libraries of headers alone are compiled in, so users need not have them.
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  list(FILTER links EXCLUDE REGEX "Boost::|nlohmann_json::")
  set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
endforeach()
set_target_properties(lacuna_library PROPERTIES EXPORT_NAME Lacuna)
target_compile_features(lacuna_library INTERFACE cxx_std_20)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/lacuna)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Lacuna)
install(TARGETS ${libraries} EXPORT LacunaTargets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/lacuna COMPONENT development
        INCLUDES DESTINATION ${header_folder})
install(DIRECTORY isa assembler simulator ${LACUNA_GENERATED_DIR}/isa
        DESTINATION ${header_folder} COMPONENT development
        FILES_MATCHING PATTERN *.h PATTERN *-inl.h EXCLUDE
        REGEX "/(description|generator|helper|mc|mac|vector|page|presets)$" EXCLUDE)
install(DIRECTORY tools/library DESTINATION ${header_folder}/tools COMPONENT development
        FILES_MATCHING PATTERN *.h)
install(FILES tools/onnx/compiler.h DESTINATION ${header_folder}/tools/onnx COMPONENT development)

set(tool_folder bin)
configure_package_config_file(cmake/LacunaConfig.cmake.in LacunaConfig.cmake
                              INSTALL_DESTINATION ${config_folder} PATH_VARS tool_folder)
write_basic_package_version_file(LacunaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT LacunaTargets NAMESPACE Lacuna:: DESTINATION ${config_folder} COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/LacunaConfig.cmake ${PROJECT_BINARY_DIR}/LacunaConfigVersion.cmake
        DESTINATION ${config_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME lacuna)
set(CPACK_PACKAGE_CONTACT "The Lacuna authors")
set(CPACK_PACKAGE_DESCRIPTION "It gives exact values, cycles, stall causes and energy for each line of assembly.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS lld-19)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19, gdb-multiarch")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "llvm-19-dev, libfmt-dev, libhwy-dev, libprotobuf-dev, libtbb-dev, libtomlplusplus-dev, libzstd-dev, zlib1g-dev")
include(CPack)
