find_package(benchmark REQUIRED)

# spillcast_benchmark(NAME USES target...): NAME_benchmark, from every .cpp under this folder.
function(spillcast_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  spillcast_sources(sources)
  add_executable(${name}_benchmark ${sources})
  target_link_libraries(${name}_benchmark PRIVATE benchmark::benchmark_main ${arg_USES})
  set_target_properties(${name}_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
endfunction()

spillcast_add_folders()
