file(GLOB input_sources CONFIGURE_DEPENDS *.c)
file(GLOB shim_sources CONFIGURE_DEPENDS shim*.c shim*.cpp)
list(REMOVE_ITEM input_sources ${shim_sources})
add_library(vmshark-input OBJECT ${input_sources})
target_include_directories(vmshark-input PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vmshark-input PUBLIC vmshark-core PkgConfig::KSHARK)

# These two link neither libkshark nor Qt, so that any KernelShark gets as far as their check.
add_library(plugin-vmshark MODULE gate/gate.c gate/abi.c)
add_library(vmshark-shim MODULE ${shim_sources} gate/preload.c gate/abi.c)
foreach(module plugin-vmshark vmshark-shim)
	set_target_properties(${module} PROPERTIES C_VISIBILITY_PRESET hidden)
	target_link_libraries(${module} PRIVATE kshark-headers ${CMAKE_DL_LIBS})
	install(TARGETS ${module} LIBRARY DESTINATION ${VMSHARK_MODULE_DIR} COMPONENT window)
endforeach()
add_dependencies(plugin-vmshark vmshark-window)
# libkshark closes a plugin twice if it offers nothing.
target_link_options(plugin-vmshark PRIVATE -Wl,-z,nodelete)
# The shim also passes through wrapper scripts, whose shell has no libkshark.
target_link_options(vmshark-shim PRIVATE -Wl,-z,lazy)
