# spillcast_embed(TARGET FUNCTION FILE...)
# Compiles text files into TARGET. `std::span<const EmbeddedFile> FUNCTION()` lists them, sorted by name.
function(spillcast_embed target function)
  set(files ${ARGN})
  list(SORT files)
  set(entries "")
  foreach(file ${files})
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "base/embedded_file.hpp"
#pragma GCC diagnostic ignored "-Woverlength-strings"
namespace spillcast {
std::span<const EmbeddedFile> @function@() {
  static constexpr EmbeddedFile files[] = {
@entries@  };
  return files;
}
}  // namespace spillcast
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
