# SPDX-License-Identifier: LGPL-2.1-or-later
# Finds KernelShark, and the Qt that it was built with. What differs by version is in versions.h.

# Nothing is kept from the last run, since KernelShark may have been upgraded.
foreach(found KSHARK_FOUND KSHARK_GUI_LIBRARY KSHARK_PLOT_LIBRARY pkgcfg_lib_KSHARK_kshark)
	unset(${found} CACHE)
endforeach()
pkg_check_modules(KSHARK REQUIRED IMPORTED_TARGET libkshark>=2.2)
find_library(KSHARK_GUI_LIBRARY libkshark-gui.so.${KSHARK_VERSION} HINTS ${KSHARK_LIBDIR} REQUIRED)
find_library(KSHARK_PLOT_LIBRARY libkshark-plot.so.${KSHARK_VERSION} HINTS ${KSHARK_LIBDIR} REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${KSHARK_GUI_LIBRARY})

file(STRINGS ${KSHARK_GUI_LIBRARY} qt_core REGEX "^libQt[0-9]+Core\\.so" LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+" KSHARK_QT "${qt_core}")
find_package(Qt${KSHARK_QT} REQUIRED COMPONENTS Svg Widgets)
find_package(KF${KSHARK_QT}Plotting REQUIRED)

string(REPLACE . ";" parts ${KSHARK_VERSION})
list(POP_FRONT parts major minor)
math(EXPR series "${major} * 100 + ${minor}")

add_library(kshark-headers INTERFACE)
target_include_directories(kshark-headers SYSTEM INTERFACE ${KSHARK_INCLUDE_DIRS})
target_compile_definitions(kshark-headers INTERFACE
	BUILT_FOR_KSHARK="${KSHARK_VERSION}" BUILT_FOR_KSHARK_SERIES=${series} BUILT_FOR_QT=${KSHARK_QT})
target_link_libraries(PkgConfig::KSHARK INTERFACE kshark-headers)
