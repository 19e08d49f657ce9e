if(TARGET spillcast-gui)
  spillcast_benchmark(gui USES spillcast_window)
endif()
