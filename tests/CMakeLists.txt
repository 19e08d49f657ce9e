find_package(GTest REQUIRED)
include(GoogleTest)

# Test code gains nothing from optimisation, and compiles several times faster without it.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

spillcast_library(test_support FOLDERS support USES spillcast_base GTest::gmock GTest::gtest_main)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# spillcast_test(NAME USES target... [FOLDERS dir...]): NAME_test, from every .cpp under FOLDERS.
function(spillcast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES")
  spillcast_sources(sources ${arg_FOLDERS})
  add_executable(${name}_test ${sources})
  spillcast_compile_by_folder(${name}_test)
  target_link_libraries(${name}_test PRIVATE spillcast_test_support ${arg_USES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

spillcast_add_folders()
