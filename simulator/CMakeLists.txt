lacuna_library(lacuna_units memory units units/mac units/vector)
target_link_libraries(lacuna_units PUBLIC lacuna_isa PRIVATE hwy::hwy TBB::tbb LLVMSupport)

lacuna_library(lacuna_timing timing)
lacuna_embed(simulator/timing/presets.inc
  timing/presets/edge.toml timing/presets/default.toml timing/presets/large.toml)
target_link_libraries(lacuna_timing
  PUBLIC lacuna_isa PRIVATE tomlplusplus::tomlplusplus LLVMSupport)

lacuna_library(lacuna_simulator core debug profile)
lacuna_embed(simulator/profile/page.inc profile/page/page.html profile/page/style.css
  profile/page/elements.js profile/page/charts.js profile/page/sections.js)
foreach(part scalar_instructions core_dispatch unit_dispatch)
  string(REPLACE _ - backend ${part})
  lacuna_tablegen(simulator/${part}.inc lacuna-tblgen --gen=${backend})
  target_sources(lacuna_simulator PRIVATE ${LACUNA_GENERATED_DIR}/simulator/${part}.inc)
endforeach()
target_link_libraries(lacuna_simulator PUBLIC lacuna_units lacuna_timing
  PRIVATE LLVMDebugInfoDWARF LLVMObject nlohmann_json::nlohmann_json)
set_source_files_properties(core/handlers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Reports are written once a run, and take long to optimise.
file(GLOB reports CONFIGURE_DEPENDS profile/*_report.cpp)
set_source_files_properties(${reports} timing/machine_config.cpp PROPERTIES COMPILE_OPTIONS -O1)
