# In a build of the whole project the package lies in build/python, ready for PYTHONPATH.
Python_add_library(spillcast_python MODULE WITH_SOABI native.cpp interruptible.cpp)
target_link_libraries(spillcast_python PRIVATE spillcast_api pybind11::headers)
target_compile_definitions(spillcast_python PRIVATE SPILLCAST_VERSION="${PROJECT_VERSION}")
# It only passes arguments on, and compiles several times faster so.
target_compile_options(spillcast_python PRIVATE -O0)
target_link_options(spillcast_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(spillcast_python PROPERTIES OUTPUT_NAME _native CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spillcast)

if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spillcast)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} spillcast/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_CURRENT_BINARY_DIR}/spillcast/bin SYMBOLIC)
endif()
