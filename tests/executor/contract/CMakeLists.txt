# A device joins the suite by linking these objects and instantiating DeviceContract.
spillcast_sources(sources)
add_library(spillcast_device_contract OBJECT ${sources} ../../sim/schedule/situations.cpp)
target_link_libraries(spillcast_device_contract PUBLIC spillcast_test_support spillcast_executor)
