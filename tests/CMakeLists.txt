# SPDX-License-Identifier: LGPL-2.1-or-later
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Sanitizers exit with 1 by default, which is also vmshark's answer to a bad file. The preloaded
# shim comes before AddressSanitizer's runtime. With stacks of two frames, a suppression matches
# only the caller of malloc(), and not the plugin's leaks, which all have libkshark further down.
# LeakSanitizer can misjudge where a loaded module's thread-local data lies, and crash on it.
set(VMSHARK_TEST_ENVIRONMENT
	VMSHARK_BUILD=${CMAKE_BINARY_DIR}
	PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
	PYTHONDONTWRITEBYTECODE=1
	ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0:malloc_context_size=2:intercept_tls_get_addr=0
	UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
	LSAN_OPTIONS=print_suppressions=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp')

function(register_test name)
	add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
	set_tests_properties(${name} PROPERTIES ENVIRONMENT "${VMSHARK_TEST_ENVIRONMENT}" TIMEOUT 2400)
endfunction()

add_library(vmshark-test-support STATIC support/ring.c)
target_include_directories(vmshark-test-support PUBLIC .)
target_link_libraries(vmshark-test-support PUBLIC vmshark-core PkgConfig::CMOCKA)

set(areas cli clock dat docs out overhead session vm)
set(own_builds emulator estimators fuzz gen package)
if(VMSHARK_PLUGIN)
	list(APPEND areas plugin)
	list(APPEND own_builds bench ui)

	add_executable(kshark-probe plugin/probe.c plugin/probe_leak.c plugin/probe_views.c)
	target_link_libraries(kshark-probe PRIVATE PkgConfig::KSHARK PkgConfig::GLIB ${CMAKE_DL_LIBS})
	pkg_get_variable(kshark_libraries libkshark libdir)
	list(APPEND VMSHARK_TEST_ENVIRONMENT KSHARK_PLUGINS=${kshark_libraries}/kernelshark/plugins)
endif()

foreach(area IN LISTS areas)
	file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
		${area}/test_*.c ${area}/test_*.py)
	foreach(source IN LISTS sources)
		# "dat/test_sort.c" is the test "dat-sort".
		string(REGEX REPLACE "^(.*)/test_(.*)\\..*$" "\\1-\\2" name ${source})
		if(source MATCHES "\\.c$")
			add_executable(test-${name} ${source})
			target_link_libraries(test-${name} PRIVATE vmshark-test-support)
			register_test(${name} test-${name})
		else()
			register_test(${name} Python3::Interpreter -m unittest ${source})
		endif()
	endforeach()
endforeach()

register_test(gen-generator Python3::Interpreter -m unittest gen/test_generator.py)
foreach(folder IN LISTS own_builds)
	add_subdirectory(${folder})
endforeach()
