# What is printed is a library, so that tests can call it.
spillcast_library(text FOLDERS text USES spillcast_api)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spillcast ${sources})
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP cli)
spillcast_compile_by_folder(spillcast)
target_link_libraries(spillcast PRIVATE spillcast_api spillcast_text CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS SPILLCAST_VERSION="${PROJECT_VERSION}"
  # CLI11 runs for microseconds, and takes several times as long to compile with optimisation.
  COMPILE_OPTIONS -O0)
