# SPDX-License-Identifier: LGPL-2.1-or-later
add_executable(stock-load stock-load.c)
target_link_libraries(stock-load PRIVATE PkgConfig::KSHARK PkgConfig::GLIB)

add_executable(load-floor load-floor.c ${PROJECT_SOURCE_DIR}/plugin/heap.c)
target_include_directories(load-floor PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(load-floor PRIVATE vmshark-core PkgConfig::KSHARK)

# It is preloaded into KernelShark, so it must use the same Qt, and must hide its names.
add_library(window-ready MODULE window.cpp window_interactions.cpp window_ready.cpp window_views.cpp)
set_target_properties(window-ready PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(window-ready PRIVATE -O1)
target_include_directories(window-ready PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(window-ready PRIVATE Qt::Widgets PkgConfig::KSHARK)

# Times mean nothing under the sanitizers, and stock KernelShark does not have their runtime.
if(NOT VMSHARK_SANITIZE)
	register_test(bench-run Python3::Interpreter -m unittest test_run.py)
endif()

set(shortcuts shim_containers.c shim_intervals.cpp shim_merge.c shim_search.c)
list(TRANSFORM shortcuts PREPEND ${PROJECT_SOURCE_DIR}/plugin/)
add_executable(test-bench-shim test_shim.cpp ${shortcuts})
set_target_properties(test-bench-shim PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(test-bench-shim PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test-bench-shim PRIVATE
	PkgConfig::CMOCKA PkgConfig::KSHARK ${KSHARK_PLOT_LIBRARY} ${CMAKE_DL_LIBS})
register_test(bench-shim test-bench-shim)
