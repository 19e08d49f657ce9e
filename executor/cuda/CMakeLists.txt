add_subdirectory(cupti)
add_subdirectory(record)
add_subdirectory(device)
