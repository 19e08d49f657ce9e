add_executable(stream_file stream_file.cpp)
target_link_libraries(stream_file PRIVATE spillcast::spillcast)
set_target_properties(stream_file PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
