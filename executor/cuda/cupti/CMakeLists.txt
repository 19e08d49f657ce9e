# The plain records need no toolkit, so the program itself may link them.
add_library(spillcast_activities STATIC activities.cpp)
target_link_libraries(spillcast_activities PUBLIC spillcast_base)

if(SPILLCAST_HAS_CUDA)
  # CUPTI is loaded on demand, so one form serves both the real library and its double.
  add_library(spillcast_cupti STATIC collector.cpp decoder.cpp library.cpp)
  target_link_libraries(spillcast_cupti PUBLIC spillcast_activities spillcast_cuda_headers PRIVATE ${CMAKE_DL_LIBS})
  get_filename_component(cupti_folder ${SPILLCAST_CUPTI_LIBRARY} DIRECTORY)
  set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS
    "CUPTI_FOLDER=\"${cupti_folder}\";CUPTI_FILE=\"libcupti.so.${CUDAToolkit_VERSION_MAJOR}\"")
endif()
