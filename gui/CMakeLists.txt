option(SPILLCAST_GUI "Build the desktop program, where Qt 6 is installed" ON)

# Needs no Qt, so every build tests it.
spillcast_library(layout FOLDERS layout USES spillcast_api)

if(NOT SPILLCAST_GUI)
  message(STATUS "Left out: the desktop program, since SPILLCAST_GUI is off")
  return()
endif()
find_package(Qt6 6.4 QUIET GLOBAL COMPONENTS Widgets Svg)
if(NOT Qt6_FOUND)
  message(STATUS "Left out: the desktop program, which needs Qt 6.4 with Widgets and Svg "
                 "(Debian: qt6-base-dev qt6-svg-dev)")
  return()
endif()

spillcast_library(paint FOLDERS paint USES spillcast_layout Qt6::Gui PRIVATE_USES Qt6::Svg)
target_compile_definitions(spillcast_paint PUBLIC QT_NO_KEYWORDS)

spillcast_library(window FOLDERS panels window USES spillcast_paint Qt6::Widgets)
set_target_properties(spillcast_window PROPERTIES AUTOMOC ON)
# Code that only wires widgets together gains nothing from optimisation, and compiles far faster without it.
target_compile_options(spillcast_window PRIVATE -O0)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.toml)
spillcast_embed(spillcast_window example_files ${examples})
spillcast_embed(spillcast_window icon_files ${CMAKE_CURRENT_SOURCE_DIR}/spillcast.svg)
target_link_libraries(spillcast_window PRIVATE Qt6::Svg)

add_executable(spillcast-gui main.cpp)
target_link_libraries(spillcast-gui PRIVATE spillcast_window)
target_compile_definitions(spillcast-gui PRIVATE SPILLCAST_VERSION="${PROJECT_VERSION}")
