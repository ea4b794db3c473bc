find_package(Qt5 REQUIRED COMPONENTS Widgets)
find_package(KF5Plotting REQUIRED)
find_library(KSHARK_PLOT_LIBRARY kshark-plot REQUIRED)

set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTORCC ON)

# Models and views, which need no KernelShark window.
add_library(vmshark-views STATIC
	drift_window.cpp plot/drift_plot.cpp vcpu_dock.cpp vcpu_model.cpp ../icons/icons.qrc)
target_compile_definitions(vmshark-views PUBLIC QT_NO_KEYWORDS)
target_include_directories(vmshark-views PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-views PUBLIC vmshark-core PkgConfig::KSHARK Qt5::Widgets KF5::Plotting)

add_library(plugin-vmshark MODULE controller.cpp entry.cpp snapshot.cpp stock.cpp)
target_link_libraries(plugin-vmshark PRIVATE
	vmshark-input vmshark-views ${KSHARK_PLOT_LIBRARY} ${CMAKE_DL_LIBS})
# nodelete: KernelShark unloads its plugins before it destroys our widgets.
target_link_options(plugin-vmshark PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic
	-Wl,--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)
