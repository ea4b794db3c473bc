# SPDX-License-Identifier: LGPL-2.1-or-later
set(tiny --seconds 0.02 --host-cpus 4)
generated_session(day-instance ${tiny} --instance)
generated_session(day-plain ${tiny} --guests 1 --seed 2)
generated_session(day-zlib ${tiny} --guests 1 --seed 2 --compression zlib)
generated_session(zlib-instance --compression zlib --instance)
window_data(many-guests vmshark-gen --seconds 0.002 --sample-ms 1 --host-cpus 128 --guests 128 --vcpus 1
	${generated}/many-guests)

foreach(name
	long_day save_and_move session_with_lost_files session_with_a_view_beyond_its_rows
	refused_files_change_nothing damage_is_marked files_change_while_open odd_names_stay_text
	too_many_streams loads_show_progress)
	scenario(${name} ${launcher} ${sample})
endforeach()
# Mesa adds to a pool of scenes whenever its threads lag, by up to some megabytes.
set_property(TEST ui.long_day APPEND PROPERTY ENVIRONMENT
	VMSHARK_SCENARIO_SECONDS=1200 QTEST_FUNCTION_TIMEOUT=1200000 LP_NUM_THREADS=0)
scenario(restore_moved AFTER save_and_move kernelshark -s ${scratch}/save_and_move/after/session.json)
scenario(stock_opens_twice_and_refuses ${stock})

# The sanitizers are slow, and reserve terabytes of addresses.
if(VMSHARK_SANITIZE)
	set_property(TEST ui.long_day APPEND PROPERTY ENVIRONMENT VMSHARK_SEED=2 VMSHARK_STEPS=80)
else()
	window_data(large vmshark-gen --events 1500000 --guests 1 --host-cpus 1 --sample-ms 5
		--truth-files ${generated}/large)
	# Limited from the start, as by ulimit. The scenario then lowers the limit.
	scenario(slices_under_a_memory_cap prlimit --as=1000000000000: ${launcher} ${sample})
	set_property(TEST ui.slices_under_a_memory_cap APPEND PROPERTY ENVIRONMENT
		VMSHARK_SCENARIO_SECONDS=280)
endif()

function(refused_launch name cause)
	add_test(NAME ui.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/refused-launch ${scratch}/${name}
		${cause} env LD_PRELOAD=${libasan} ${launcher} ${ARGN})
	set_tests_properties(ui.${name} PROPERTIES LABELS ui ENVIRONMENT "${environment}"
		FIXTURES_REQUIRED ui.data RESOURCE_LOCK display)
endfunction()

refused_launch(launch_with_too_many_streams "129 streams" ${generated}/many-guests)
refused_launch(launch_with_an_empty_range "no events to show" --from=1 --to=2 ${sample})
