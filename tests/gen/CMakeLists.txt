# SPDX-License-Identifier: LGPL-2.1-or-later
find_package(PkgConfig REQUIRED)
pkg_check_modules(GEN_DEPS REQUIRED IMPORTED_TARGET glib-2.0>=2.68 json-c libzstd zlib)

add_executable(vmshark-gen
	agenda.c bytes.c clock.c config.c datfile.c events.c exits.c functions.c guest.c host.c
	machine.c main.c random.c ring.c scheduler.c states.c truth.c util.c vcpu.c workers.c)
target_compile_definitions(vmshark-gen PRIVATE _FILE_OFFSET_BITS=64)
# Fused multiply-adds would make a seed's files depend on the processor.
target_compile_options(vmshark-gen PRIVATE -ffp-contract=off)
target_link_libraries(vmshark-gen PRIVATE PkgConfig::GEN_DEPS m)
