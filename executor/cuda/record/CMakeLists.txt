add_library(spillcast_recording STATIC child.cpp spool.cpp timeline.cpp)
target_link_libraries(spillcast_recording PUBLIC spillcast_activities spillcast_traces)

if(SPILLCAST_HAS_CUDA)
  # This is loaded into other people's programs, so it shows them nothing but its entry points.
  add_library(spillcast_record MODULE injection.cpp)
  target_link_libraries(spillcast_record PRIVATE spillcast_recording spillcast_cupti)
  target_link_options(spillcast_record PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LINKER:--as-needed LINKER:-z,nodelete)
  if(NOT SPILLCAST_SANITIZE)
    # A program may have loaded an older C++ library of its own, as conda's Python does.
    target_link_options(spillcast_record PRIVATE -static-libstdc++)
  endif()
endif()
