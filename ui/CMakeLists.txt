find_package(Qt5 REQUIRED COMPONENTS Svg Widgets)
find_package(KF5Plotting REQUIRED)
set(OpenGL_GL_PREFERENCE LEGACY)
find_package(OpenGL REQUIRED)
find_library(KSHARK_PLOT_LIBRARY kshark-plot REQUIRED)

set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTORCC ON)

# Models and views, which need no KernelShark.
file(GLOB view_sources CONFIGURE_DEPENDS dialogs/*.cpp dock/*.cpp plot/*.cpp)
list(FILTER view_sources EXCLUDE REGEX /plot/main\\.cpp$)
add_library(vmshark-views STATIC
	analysis.cpp clock_box.hpp drift_window.cpp ${view_sources} ../icons/icons.qrc)
target_compile_definitions(vmshark-views PUBLIC QT_NO_KEYWORDS)
target_include_directories(vmshark-views PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-views PUBLIC vmshark-core Qt5::Svg Qt5::Widgets KF5::Plotting)

add_executable(vmshark-plot plot/main.cpp)
set_target_properties(vmshark-plot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(vmshark-plot PRIVATE vmshark-views)

add_library(plugin-vmshark MODULE
	controller.cpp entry.cpp navigator.cpp overlay.cpp snapshot.cpp stock.cpp)
target_link_libraries(plugin-vmshark PRIVATE
	vmshark-input vmshark-views OpenGL::GL ${KSHARK_PLOT_LIBRARY} ${CMAKE_DL_LIBS})
# nodelete: KernelShark unloads its plugins before it destroys our widgets.
target_link_options(plugin-vmshark PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic
	-Wl,--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)
