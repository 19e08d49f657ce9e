add_library(spillcast_recording STATIC child.cpp spool.cpp timeline.cpp)
target_link_libraries(spillcast_recording PUBLIC spillcast_activities spillcast_traces)

if(SPILLCAST_HAS_CUDA)
  # This is loaded into other people's programs, so it shows them nothing but its entry points.
  add_library(spillcast_record MODULE injection.cpp)
  target_link_libraries(spillcast_record PRIVATE spillcast_recording spillcast_cupti)
  target_link_options(spillcast_record PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,nodelete)
  set_target_properties(spillcast_record PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endif()
