# lacuna_embed(OUTPUT FILE...): writes generated/OUTPUT, which initialises an array of pairs with
# each text file's name and contents.
function(lacuna_embed output)
  set(pairs "")
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path)
    cmake_path(GET path STEM name)
    file(READ ${path} text)
    string(APPEND pairs "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  file(CONFIGURE OUTPUT ${LACUNA_GENERATED_DIR}/${output} CONTENT "@pairs@" @ONLY)
endfunction()
