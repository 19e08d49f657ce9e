# cmake -DROOT=... -DOUTPUT=... -P single_header.cmake
# Joins api/spillcast.hpp and the project's headers that it includes into the one that is installed, so that
# the names of our folders are neither promised to users nor put on their include path. What a header
# declares after the line "// The rest is not installed." is left out.
cmake_policy(VERSION 3.25)

function(append_header path)
  get_property(seen GLOBAL PROPERTY seen)
  if(path IN_LIST seen)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY seen ${path})
  file(READ ${ROOT}/${path} text)
  string(REGEX MATCHALL "#include \"[^\"]+\"" includes "${text}")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "#include \"([^\"]+)\"" "\\1" included ${include})
    append_header(${included})
  endforeach()
  string(REGEX REPLACE "// The rest is not installed.*(}  // namespace spillcast)" "\\1" text "${text}")
  string(REGEX REPLACE "#pragma once\n+|#include \"[^\"]+\"\n+" "" text "${text}")
  file(APPEND ${OUTPUT}.new "\n${text}")
endfunction()

file(WRITE ${OUTPUT}.new "#pragma once\n\n#define SPILLCAST_API_VERSION 1\n")
append_header(api/spillcast.hpp)
file(RENAME ${OUTPUT}.new ${OUTPUT})
