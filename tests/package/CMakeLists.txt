# SPDX-License-Identifier: LGPL-2.1-or-later
# The Debian packages are tested by scripts/test-package.
set(names completion install manual)
if(VMSHARK_PLUGIN)
	list(APPEND names abi desktop)
endif()
if(VMSHARK_SANITIZE)
	execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
		OUTPUT_VARIABLE libasan OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

list(APPEND VMSHARK_TEST_ENVIRONMENT VMSHARK_CMAKE=${CMAKE_COMMAND} VMSHARK_LIBASAN=${libasan}
	VMSHARK_MODULE_DIR=${VMSHARK_MODULE_DIR}
	KSHARK_VERSION=${KSHARK_VERSION} KSHARK_LIBDIR=${KSHARK_LIBDIR} KSHARK_QT=${KSHARK_QT})
foreach(name IN LISTS names)
	register_test(package-${name} Python3::Interpreter -m unittest package.test_${name})
	# Each installation rewrites the build's list of installed files.
	set_tests_properties(package-${name} PROPERTIES RESOURCE_LOCK install)
endforeach()
