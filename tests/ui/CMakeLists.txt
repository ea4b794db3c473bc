# SPDX-License-Identifier: LGPL-2.1-or-later
# To add a test, write SCENARIO(name) in scenarios/ and give its command line at the end of this file.
find_package(Qt${KSHARK_QT} REQUIRED COMPONENTS Test)
find_package(Qt${KSHARK_QT}OpenGLWidgets QUIET)

set(sample ${PROJECT_SOURCE_DIR}/tests/data/two-guests)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(scratch ${CMAKE_CURRENT_BINARY_DIR}/scratch)

file(GLOB sources CONFIGURE_DEPENDS toolbox/*.cpp scenarios/*.cpp)
add_library(window-driver MODULE driver.cpp driver.hpp ${sources})
# Hidden, since a preloaded module's names would replace KernelShark's and the plugin's.
set_target_properties(window-driver PROPERTIES
	AUTOMOC ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_definitions(window-driver PRIVATE SAMPLE_DIR="${sample}" GENERATED_DIR="${generated}")
target_compile_options(window-driver PRIVATE -O1)
target_include_directories(window-driver PRIVATE . ${PROJECT_SOURCE_DIR})
target_link_libraries(window-driver PRIVATE
	Qt::Test Qt::Widgets KF${KSHARK_QT}::Plotting PkgConfig::KSHARK ${KSHARK_PLOT_LIBRARY}
	$<TARGET_NAME_IF_EXISTS:Qt::OpenGLWidgets>)
# GCC takes every reference into a cache for one into the key that it was looked up by.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
	target_compile_options(window-driver PRIVATE -Wno-dangling-reference)
endif()

set(preload $<TARGET_FILE:window-driver>)
set(environment "")
if(VMSHARK_SANITIZE)
	execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
		OUTPUT_VARIABLE libasan OUTPUT_STRIP_TRAILING_WHITESPACE)
	set(preload ${libasan}:${preload})
	set(environment ASAN_OPTIONS=detect_leaks=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/asan.supp)
endif()

# A step that makes generated/NAME, before any scenario.
function(window_data name)
	add_test(NAME ui.data.${name} COMMAND ${ARGN})
	set_tests_properties(ui.data.${name} PROPERTIES FIXTURES_SETUP ui.data LABELS ui)
endfunction()

function(generated_session name)
	window_data(${name} vmshark-gen --seconds 0.05 --sample-ms 5 --truth-files ${ARGN}
		${generated}/${name})
endfunction()

# scenario(NAME [AFTER OTHER] COMMAND...)
function(scenario name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" AFTER "")
	add_test(NAME ui.${name}
		COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-scenario ${name} ${scratch} ${preload}
			${arg_UNPARSED_ARGUMENTS}
		WORKING_DIRECTORY $<TARGET_FILE_DIR:plugin-vmshark>)
	# Two xvfb-run that start at once can pick the same display.
	set_tests_properties(ui.${name} PROPERTIES LABELS ui ENVIRONMENT "${environment}"
		FIXTURES_REQUIRED "ui.data;${arg_AFTER}" FIXTURES_SETUP ${name} RESOURCE_LOCK display)
endfunction()

generated_session(wide --vcpus 4 --drift-ppm 200)
generated_session(zlib --compression zlib)
generated_session(instance --instance)
generated_session(scaled-nested --scale 1.25 --nested)
generated_session(unsynced --no-sync --guests 1 --seconds 1.2)
generated_session(stranger --no-sync --guests 1 --seed 2)
generated_session(crowded --host-cpus 2)
generated_session(biased --guests 1 --seconds 0.3 --bias-ns 20000)
window_data(clock-cases ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/support/clock_cases.py
	${generated}/clock-cases)
window_data(two-sessions ${CMAKE_COMMAND} -DFIRST=${sample} -DSECOND=${generated}/wide
	-DOUT=${generated}/two-sessions -P ${CMAKE_CURRENT_SOURCE_DIR}/two-sessions.cmake)
set_tests_properties(ui.data.two-sessions PROPERTIES DEPENDS ui.data.wide)

set(launcher $<TARGET_FILE:vmshark>)
set(stock kernelshark -p ./plugin-vmshark.so)

foreach(name
	first_view drift_window_opens
	clock_switch clock_switch_keeps_zoom_and_markers clock_switch_leaves_no_empty_view
	list_text search_columns filters advanced_filter task_plot kvm_combo_dialog time_offset
	manage_plugins hovering
	open_zlib_file append_what_is_no_trace export_session export_raw_session)
	scenario(${name} ${launcher} ${sample})
endforeach()

scenario(activating_a_row_adds_its_plot ${launcher} ${generated}/wide)
foreach(name drift_points drift_zoom_is_linked drift_saves)
	scenario(${name} ${launcher} ${generated}/wide)
endforeach()
foreach(name
	figures_follow_zoom figures_follow_markers stall_is_shown marker_tells_the_chain shading
	tabs sorting_and_copying dark_palette)
	scenario(${name} ${launcher} ${generated}/crowded)
endforeach()
foreach(name drift_marks doubt_badge align_by_hand save_aligned_copies)
	scenario(${name} ${launcher} ${generated}/biased)
endforeach()
scenario(scaled_and_nested_guests ${launcher} ${generated}/scaled-nested)
scenario(folder_with_two_sessions ${launcher} ${generated}/two-sessions)
scenario(unsynced_guest ${launcher} ${generated}/unsynced/trace.dat ${generated}/stranger/trace-vm0.dat)
scenario(recorded_apart ${launcher} ${generated}/unsynced)
scenario(import_zlib_session ${launcher} ${generated}/zlib)
scenario(import_instance_session ${launcher} ${generated}/instance)

scenario(open_and_append ${stock})
scenario(host_and_guest_on_the_command_line ${stock}
	-i ${sample}/trace.dat -a ${sample}/trace-guest1.dat)
scenario(guest_before_host ${stock}
	-i ${generated}/clock-cases/host-offset-guest.dat -a ${generated}/clock-cases/host-offset-host.dat)
scenario(restore_session AFTER export_session
	kernelshark -s ${scratch}/export_session/session.json)
scenario(restore_raw_session AFTER export_raw_session
	kernelshark -s ${scratch}/export_raw_session/session.json)
scenario(restore_aligned_by_hand AFTER align_by_hand
	kernelshark -s ${scratch}/align_by_hand/session.json)

file(GLOB further_lists CONFIGURE_DEPENDS scenarios/*.cmake)
foreach(list IN LISTS further_lists)
	include(${list})
endforeach()
