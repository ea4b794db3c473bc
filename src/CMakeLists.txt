file(GLOB core_sources CONFIGURE_DEPENDS base/*.c clock/*.c dat/*.c vm/*.c session/*.c out/*.c
	overhead/*.c)
add_library(vmshark-core STATIC ${core_sources})
set_target_properties(vmshark-core PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(vmshark-core PUBLIC .)
target_link_libraries(vmshark-core PUBLIC PkgConfig::GLIB PkgConfig::READER PkgConfig::JSON m)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c calibrate/*.c)
add_executable(vmshark ${cli_sources})
target_compile_definitions(vmshark PRIVATE
	VMSHARK_VERSION="${PROJECT_VERSION}" VMSHARK_LIBRARY_DIR="../lib")
target_link_libraries(vmshark PRIVATE vmshark-core PkgConfig::TRACEFS)
