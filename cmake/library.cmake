# spillcast::spillcast: one shared library and one header, which ask nothing else of their user.
set(public_header ${PROJECT_BINARY_DIR}/include/spillcast/spillcast.hpp)
file(GLOB headers CONFIGURE_DEPENDS api/*.hpp base/*.hpp traces/*.hpp)
add_custom_command(OUTPUT ${public_header} DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/single_header.cmake
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${public_header}
          -P ${CMAKE_CURRENT_LIST_DIR}/single_header.cmake VERBATIM)
add_custom_target(spillcast_header DEPENDS ${public_header})

add_library(spillcast_shared SHARED $<TARGET_OBJECTS:spillcast_api> $<TARGET_OBJECTS:spillcast_traces>)
add_dependencies(spillcast_shared spillcast_header)
add_library(spillcast::spillcast ALIAS spillcast_shared)
target_link_libraries(spillcast_shared PRIVATE spillcast_api)
target_link_options(spillcast_shared PRIVATE LINKER:-Bsymbolic-functions)
if(NOT SPILLCAST_SANITIZE)
  target_link_options(spillcast_shared PRIVATE LINKER:--no-undefined)
endif()
target_include_directories(spillcast_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(spillcast_shared INTERFACE cxx_std_20)
# Source stays compatible between releases. Compiled programs need not, so each release has its own name.
set_target_properties(spillcast_shared PROPERTIES OUTPUT_NAME spillcast EXPORT_NAME spillcast LINKER_LANGUAGE CXX
                      SOVERSION ${PROJECT_VERSION})
