# SPDX-License-Identifier: LGPL-2.1-or-later
find_package(PkgConfig REQUIRED)
pkg_check_modules(BENCH_KSHARK REQUIRED IMPORTED_TARGET libkshark)

add_executable(stock-load stock-load.c)
target_link_libraries(stock-load PRIVATE PkgConfig::BENCH_KSHARK)

# It is preloaded into KernelShark, so it must use the same Qt.
find_package(Qt5 REQUIRED COMPONENTS Widgets)

add_library(window-ready MODULE window-ready.cpp)
set_target_properties(window-ready PROPERTIES PREFIX "")
target_compile_features(window-ready PRIVATE cxx_std_17)
target_link_libraries(window-ready PRIVATE Qt5::Widgets)
