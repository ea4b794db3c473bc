# SPDX-License-Identifier: LGPL-2.1-or-later
# Each NAME.c is a target, and NAME/ holds its seeds and the inputs that once broke it. `run` builds
# the targets for libFuzzer. Any other build only replays those inputs.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
list(FILTER support EXCLUDE REGEX "/replay\\.c$")
add_library(fuzz-support STATIC ${support})
target_include_directories(fuzz-support PUBLIC .)
target_link_libraries(fuzz-support PUBLIC vmshark-core)
target_compile_definitions(fuzz-support PUBLIC
	FUZZ_SAMPLE="${PROJECT_SOURCE_DIR}/tests/data/two-guests/trace.dat")
if(CMAKE_C_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
	target_link_options(fuzz-support INTERFACE -fsanitize=fuzzer)
	# The estimators compare no input byte, and tracing their comparisons is slow.
	file(GLOB arithmetic ${PROJECT_SOURCE_DIR}/src/clock/*.c)
	set_source_files_properties(${arithmetic} TARGET_DIRECTORY vmshark-core
		PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
else()
	target_sources(fuzz-support PRIVATE support/replay.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS targets)
	get_filename_component(name ${source} NAME_WE)
	add_executable(fuzz-${name} ${source})
	target_link_libraries(fuzz-${name} PRIVATE fuzz-support)
	file(GLOB inputs CONFIGURE_DEPENDS ${name}/*)
	if(inputs)
		register_test(fuzz-${name} fuzz-${name} ${inputs})
	endif()
endforeach()

if(VMSHARK_SANITIZE)
	register_test(fuzz-short Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run --short
		--build ${CMAKE_BINARY_DIR}/fuzz)
endif()
