# SPDX-License-Identifier: LGPL-2.1-or-later
# A sanitizer's start-up would add thousands of system calls to those that are counted.
add_executable(call-loop call_loop.c)
target_compile_options(call-loop PRIVATE -fno-sanitize=all)
target_link_options(call-loop PRIVATE -fno-sanitize=all)

# "test_probe.sh" is the test "emulator-probe", and runs inside the emulated machine.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.sh)
foreach(script IN LISTS scripts)
	string(REGEX REPLACE "^test_(.*)\\.sh$" "emulator-\\1" name ${script})
	register_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/run ${script} $<TARGET_FILE:call-loop>)
	set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK emulator)
endforeach()
