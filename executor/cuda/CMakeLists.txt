add_subdirectory(cupti)
add_subdirectory(record)
