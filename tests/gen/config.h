// SPDX-License-Identifier: LGPL-2.1-or-later
/* The command line. It is set once, before anything else runs. */
#ifndef GEN_CONFIG_H
#define GEN_CONFIG_H

#include "util.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
	N_COMPRESSIONS
};
enum isa {
	ISA_VMX,
	ISA_SVM,
	N_ISAS
};

struct config {
	const char *folder;
	gint64 seed;

	int host_cpus, guests, vcpus;
	int busy_cpus; /* the first host CPUs; the others have no vCPU, and are nearly idle */
	int functions, symbols;
	double seconds;
	gint64 events; /* if not 0, it sets the length instead of seconds */
	enum isa isa;
	int lost;
	gboolean instance, no_sched, no_sync, no_map, nested, sparse_vcpu_ids, truth_files;

	int version, long_size, page_size;
	enum compression compression;
	gboolean big_endian;

	double drift_ppm; /* NAN: each guest draws its own */
	double wander_ns, bias_ns, jitter_ns, outlier_rate, outlier_ns, sample_ms;
	int samples;  /* if not 0, it sets the time between samples instead of sample_ms */
	int tsc_khz;  /* 0: the clocks count nanoseconds */
	double scale; /* 0: samples are those of the ptp protocol */
};

extern struct config config;
extern const char *const compression_names[N_COMPRESSIONS];

void config_parse(int argc, char **argv);

#endif
