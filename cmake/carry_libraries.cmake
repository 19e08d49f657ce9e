# Run on installing: copies the libraries that `programs` and `plugins` use, with their licences where the
# system has them. What every Linux has, and what must match its display and drivers, is left to the system.
cmake_policy(VERSION 3.25)
set(of_the_system "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so"
                  "^lib(GL|GLX|EGL|OpenGL|GLdispatch|X11|X11-xcb|xcb|fontconfig|freetype|harfbuzz)\\.so"
                  "^lib(dbus-1|glib-2\\.0|gobject-2\\.0)\\.so")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${plugins} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES ${of_the_system} CONFLICTING_DEPENDENCIES_PREFIX twice)
foreach(name IN LISTS twice_FILENAMES)
  list(GET twice_${name} 0 library)
  list(APPEND libraries ${library})
endforeach()

find_program(DPKG_QUERY dpkg-query)
foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  file(REAL_PATH ${library} real)
  # Under the name that programs ask for, since a wheel cannot hold links.
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/spillcast RENAME ${name} TYPE FILE)
  if(DPKG_QUERY)
    get_filename_component(real_name ${real} NAME)
    execute_process(COMMAND ${DPKG_QUERY} --search */${real_name} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    if(package AND EXISTS /usr/share/doc/${package}/copyright)
      file(REAL_PATH /usr/share/doc/${package}/copyright licence)
      file(INSTALL ${licence} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/spillcast/licences RENAME ${package} TYPE FILE)
    endif()
  endif()
endforeach()
