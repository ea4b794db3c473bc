// SPDX-License-Identifier: LGPL-2.1-or-later
/* What each kind of instrumentation costs on one machine, and the file that holds it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define CALIBRATION_VERSION 1
#define CALIBRATION_MAX_BYTES (1 << 20)
/* A second for one event: no machine is that slow, and sums of such costs stay finite. */
#define CALIBRATION_MAX_NS 1e9

enum probe_kind {
	KIND_TRACEPOINT,
	KIND_SYSCALL,
	KIND_KPROBE,
	KIND_KRETPROBE,
	KIND_FUNCTION,
	KIND_FUNCTION_GRAPH,
	KIND_MARKER,
	N_MEASURED_KINDS,
	/* Stack traces, trace_printk(), uprobes...: recorded, but never measured. */
	KIND_OTHER = N_MEASURED_KINDS,
	N_KINDS,
};

enum cost_status {
	COST_MISSING, /* the kernel lacks the kind */
	COST_BUSY,    /* measuring it would disturb another tracing session */
	COST_FAILED,
	COST_MEASURED,
};

struct cost {
	enum cost_status status;
	double ns, low_ns, high_ns; /* for one event: the median, and its 95% interval */

	/* For people: written to the file, and not read back. */
	uint64_t n_expected, n_written;
	char reason[256]; /* unless it was measured */
};

struct calibration {
	char kernel[128]; /* as `uname -r`; empty if the file does not say */
	struct cost costs[N_MEASURED_KINDS];

	/* Likewise not read back. */
	char architecture[128], clock[32];
	int cpu, n_rounds;
	double call_ns;
};

const char *probe_kind_name(enum probe_kind kind);
const char *cost_status_name(enum cost_status status);

/* The bytes may be anything, and need no terminator. */
int calibration_parse(const void *bytes, size_t size, struct calibration *calibration,
		      struct error *err);
int calibration_read(const char *path, struct calibration *calibration, struct error *err);

/* The file's content. Free with g_free(). */
char *calibration_format(const struct calibration *calibration);
