pkg_check_modules(KSHARK REQUIRED IMPORTED_TARGET GLOBAL libkshark)

file(GLOB input_sources CONFIGURE_DEPENDS *.c)
list(FILTER input_sources EXCLUDE REGEX /shim\\.c$)
add_library(vmshark-input OBJECT ${input_sources})
target_include_directories(vmshark-input PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-input PUBLIC vmshark-core PkgConfig::KSHARK)

add_library(vmshark-shim MODULE shim.c)
target_link_libraries(vmshark-shim PRIVATE PkgConfig::KSHARK ${CMAKE_DL_LIBS})
