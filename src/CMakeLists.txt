file(GLOB core_sources CONFIGURE_DEPENDS base/*.c clock/*.c dat/*.c vm/*.c session/*.c out/*.c
	overhead/*.c)
add_library(vmshark-core STATIC ${core_sources})
set_target_properties(vmshark-core PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(vmshark-core PUBLIC .)
target_link_libraries(vmshark-core PUBLIC PkgConfig::GLIB PkgConfig::READER PkgConfig::JSON m)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c calibrate/*.c)
add_executable(vmshark ${cli_sources})
target_compile_definitions(vmshark PRIVATE VMSHARK_VERSION="${PROJECT_VERSION}")
target_link_libraries(vmshark PRIVATE vmshark-core PkgConfig::TRACEFS)
install(TARGETS vmshark COMPONENT command)

# Relative, so that an installed tree can be moved.
file(RELATIVE_PATH module_dir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/vmshark)
set_source_files_properties(cli/window.c PROPERTIES
	COMPILE_DEFINITIONS VMSHARK_MODULE_DIR="${module_dir}")
