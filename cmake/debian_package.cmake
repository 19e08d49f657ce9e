# Read by CPack for each kind of package. The .deb carries no libraries: it depends on Debian's.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_SPILLCAST_BUILD};spillcast;main;/")

# CPack's own search would take in the CUDA plugins, and then nobody could install without CUDA.
file(GLOB programs ${CPACK_SPILLCAST_BUILD}/bin/spillcast ${CPACK_SPILLCAST_BUILD}/bin/spillcast-gui)
set(scratch ${CPACK_SPILLCAST_BUILD}/shlibdeps)
file(WRITE ${scratch}/debian/control "")
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${programs} WORKING_DIRECTORY ${scratch}
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
if(found MATCHES libqt6)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", qt6-qpa-plugins")
endif()
