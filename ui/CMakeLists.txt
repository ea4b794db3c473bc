set(OpenGL_GL_PREFERENCE LEGACY)
find_package(OpenGL REQUIRED)

set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTORCC ON)

# Models and views, which need no KernelShark.
file(GLOB view_sources CONFIGURE_DEPENDS dialogs/*.cpp dock/*.cpp plot/*.cpp)
list(FILTER view_sources EXCLUDE REGEX /plot/main\\.cpp$)
add_library(vmshark-views STATIC
	analysis.cpp clock_box.hpp drift_window.cpp ${view_sources} ../icons/icons.qrc)
target_compile_definitions(vmshark-views PUBLIC QT_NO_KEYWORDS)
target_include_directories(vmshark-views PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-views PUBLIC vmshark-core Qt::Svg Qt::Widgets KF${KSHARK_QT}::Plotting)

add_executable(vmshark-plot plot/main.cpp)
set_target_properties(vmshark-plot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(vmshark-plot PRIVATE vmshark-views)

# The body of the plugin, which plugin-vmshark.so loads.
file(GLOB window_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER window_sources EXCLUDE REGEX "/(analysis|drift_window)\\.cpp$")
add_library(vmshark-window MODULE ${window_sources})
target_link_libraries(vmshark-window PRIVATE
	vmshark-input vmshark-views OpenGL::GL ${KSHARK_PLOT_LIBRARY} ${CMAKE_DL_LIBS})
# nodelete: KernelShark unloads its plugins before it destroys our widgets.
target_link_options(vmshark-window PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic
	-Wl,--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)

install(TARGETS vmshark-window vmshark-plot DESTINATION ${VMSHARK_MODULE_DIR} COMPONENT window)
