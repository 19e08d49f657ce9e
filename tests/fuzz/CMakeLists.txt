spillcast_library(fuzz_targets FOLDERS targets USES spillcast_test_support
                  PRIVATE_USES spillcast_api spillcast_executor spillcast_profiler spillcast_recording SQLite3::SQLite3)
spillcast_test(fuzz FOLDERS checks USES spillcast_fuzz_targets)

if(SPILLCAST_FUZZ)
  spillcast_sources(sources program)
  add_executable(fuzzer ${sources})
  target_link_libraries(fuzzer PRIVATE spillcast_fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
