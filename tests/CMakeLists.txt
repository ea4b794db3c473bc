# SPDX-License-Identifier: LGPL-2.1-or-later
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(folders gen)
if(VMSHARK_PLUGIN)
	list(APPEND folders bench ui)
endif()
foreach(folder IN LISTS folders)
	if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
		add_subdirectory(${folder})
	endif()
endforeach()
