spillcast_library(gui_samples FOLDERS samples USES spillcast_traces)
spillcast_test(gui_layout FOLDERS layout USES spillcast_layout spillcast_gui_samples)

if(TARGET spillcast-gui)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  spillcast_test(gui_window FOLDERS window USES spillcast_window spillcast_gui_samples Qt6::Svg Qt6::Test)
  add_dependencies(gui_window_test spillcast spillcast-gui)
endif()
