# The compiler settings and target shapes that every folder shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# A prediction takes ten times as long unoptimised. -O3 takes longer to compile, and gains nothing.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL)
  # Paths relative to the checkout let several checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Other compilers have other warnings, which must not stop a user's build.
if(NOT "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 16)\\.")
  set(SPILLCAST_WERROR OFF)
endif()

# g++ 12 reports -Wrestrict falsely on std::string concatenation (GCC bug 105329), and later ones
# -Wdangling-reference on any function that is passed a temporary.
set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition
              $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>
              $<$<BOOL:${SPILLCAST_WERROR}>:-Werror>)
if(SPILLCAST_SANITIZE)
  list(APPEND cxx_flags -fsanitize=${SPILLCAST_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SPILLCAST_SANITIZE})
endif()
if(SPILLCAST_SANITIZE MATCHES address)
  # Checking every pointer's type and alignment would add half to the compile time. A null one still crashes.
  list(APPEND cxx_flags -fno-sanitize=null,alignment,vptr,object-size)
  # g++ defines this itself.
  list(APPEND cxx_flags $<$<CXX_COMPILER_ID:Clang>:-D__SANITIZE_ADDRESS__>)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")

# spillcast_library(NAME [FOLDERS dir...] [USES target...] [PRIVATE_USES target...])
# Makes spillcast_NAME from every .cpp under FOLDERS (default: this folder).
function(spillcast_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES;PRIVATE_USES")
  spillcast_sources(sources ${arg_FOLDERS})
  add_library(spillcast_${name} STATIC ${sources})
  spillcast_compile_by_folder(spillcast_${name})
  target_include_directories(spillcast_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(spillcast_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE_USES})
  if(SPILLCAST_FUZZ AND name MATCHES "^(base|traces|sim|executor|profiler|api)$")
    # Only the counters that guide libFuzzer: tracing comparisons too would slow every test of this build.
    target_compile_options(spillcast_${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endif()
endfunction()

# Most of a file's compile time goes to the standard headers, and a folder's files share that. So a private name
# must be unique within its folder.
function(spillcast_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SPILLCAST_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# The .cpp files under these folders, each in its folder's unit.
function(spillcast_sources out)
  set(patterns ${ARGN})
  if(NOT patterns)
    set(patterns .)
  endif()
  list(TRANSFORM patterns APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Adds every folder below this one that has a CMakeLists.txt.
function(spillcast_add_folders)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS CMakeLists.txt)
  list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
