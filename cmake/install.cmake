# Every part finds the others by a relative path, so an installation can be moved:
#   bin/            the programs
#   lib/            the library and the CUDA plugins
#   lib/spillcast/  copies of the libraries that those use (the component "carried")
# A wheel has the same shape inside its package.

# spillcast_install(TARGET FOLDER [ARGUMENT...])
function(spillcast_install target folder)
  if(NOT TARGET ${target})
    return()
  endif()
  set(up ..)
  if(folder STREQUAL ".")
    set(up .)
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${up}/lib/spillcast")
  # Unlike a RUNPATH, an RPATH also serves the libraries of libraries.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} ${ARGN} DESTINATION ${folder} COMPONENT main)
endfunction()

spillcast_install(spillcast bin)
foreach(plugin spillcast_cuda spillcast_record)
  if(TARGET ${plugin})
    # NVIDIA's libraries are not carried. The toolkit that built a plugin is one place to look for them.
    set_target_properties(${plugin} PROPERTIES INSTALL_RPATH "$ORIGIN/spillcast;${CUDAToolkit_LIBRARY_DIR}")
    install(TARGETS ${plugin} DESTINATION lib COMPONENT main)
  endif()
endforeach()

set(users "$<TARGET_FILE:spillcast>")
set(qt_plugins "")
if(TARGET spillcast-gui)
  spillcast_install(spillcast-gui bin)
  install(FILES gui/spillcast.desktop DESTINATION share/applications COMPONENT main)
  install(FILES gui/spillcast.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT main)
  list(APPEND users "$<TARGET_FILE:spillcast-gui>")
  foreach(plugin Qt6::QXcbIntegrationPlugin Qt6::QOffscreenIntegrationPlugin)
    if(TARGET ${plugin})
      list(APPEND qt_plugins "$<TARGET_FILE:${plugin}>")
    endif()
  endforeach()
  install(FILES ${qt_plugins} DESTINATION lib/spillcast/plugins/platforms COMPONENT carried)
endif()
install(CODE "set(programs \"${users}\")\nset(plugins \"${qt_plugins}\")" COMPONENT carried)
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/carry_libraries.cmake COMPONENT carried)

if(SKBUILD)
  spillcast_install(spillcast_python .)
  return()
endif()

spillcast_install(spillcast_shared lib EXPORT spillcast)
install(FILES ${public_header} DESTINATION include/spillcast COMPONENT main)
install(EXPORT spillcast NAMESPACE spillcast:: FILE spillcast-config.cmake DESTINATION lib/cmake/spillcast
        COMPONENT main)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(spillcast-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/spillcast-config-version.cmake DESTINATION lib/cmake/spillcast COMPONENT main)
install(FILES README.md DESTINATION share/doc/spillcast COMPONENT main)
install(DIRECTORY docs examples DESTINATION share/doc/spillcast COMPONENT main PATTERN CMakeLists.txt EXCLUDE
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The spillcast maintainers")
set(CPACK_PACKAGE_FILE_NAME spillcast-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/debian_package.cmake)
set(CPACK_SPILLCAST_BUILD ${PROJECT_BINARY_DIR})
include(CPack)
