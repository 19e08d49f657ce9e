if(NOT SPILLCAST_HAS_CUDA)
  return()
endif()
# Compiled once, and linked with the real libraries and with their test double.
spillcast_sources(sources)
add_library(spillcast_cuda_device OBJECT ${sources})
target_link_libraries(spillcast_cuda_device PUBLIC spillcast_executor spillcast_cupti ${CMAKE_DL_LIBS})

# spillcast_cuda_plugin(TARGET KERNELS)
function(spillcast_cuda_plugin target kernels)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE spillcast_cuda_device ${kernels})
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map
                      LINKER:--as-needed LINKER:-z,nodelete)
endfunction()

if(SPILLCAST_HAS_NVCC)
  spillcast_cuda_plugin(spillcast_cuda spillcast_kernels_cuda)
  target_link_options(spillcast_cuda PRIVATE LINKER:--no-undefined)
endif()
