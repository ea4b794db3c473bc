pkg_check_modules(KSHARK REQUIRED IMPORTED_TARGET GLOBAL libkshark)

add_library(vmshark-input OBJECT
	filter.c heap.c input.c load.c methods.c plot.c rows.c saved.c stand_in.c streams.c)
target_include_directories(vmshark-input PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-input PUBLIC vmshark-core PkgConfig::KSHARK)

add_library(vmshark-shim MODULE shim.c)
target_link_libraries(vmshark-shim PRIVATE PkgConfig::KSHARK ${CMAKE_DL_LIBS})
