# SPDX-License-Identifier: LGPL-2.1-or-later
add_library(vmshark-test-simulation STATIC simulation.c)
target_link_libraries(vmshark-test-simulation PUBLIC vmshark-core PkgConfig::CMOCKA)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS sources)
	string(REGEX REPLACE "^test_(.*)\\.c$" "estimators-\\1" name ${source})
	add_executable(test-${name} ${source})
	target_link_libraries(test-${name} PRIVATE vmshark-test-simulation)
	register_test(${name} test-${name})
endforeach()
