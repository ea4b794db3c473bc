// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is known of how a guest's vCPUs and clock relate to its host's. */
#pragma once

#include <glib.h>

#include "clock/refine.h"
#include "clock/vsock.h"

enum clock_source {
	SOURCE_NONE,
	SOURCE_RECORDED,
	SOURCE_REFINED,
	SOURCE_VSOCK,
	SOURCE_EVENTS,
	SOURCE_MANUAL,
};

/* Of one vCPU's events: how many the host's events can judge, and how many they rule out. */
struct check {
	uint64_t checked, outside;
};

struct vcpu_alignment {
	int32_t tid; /* 0: not known */
	struct check recorded, applied;
	/* Of its events, with times as stored. Only guest_align() counts them. */
	uint64_t n_events;
	int64_t first, last;
};

/* An event that lies outside its vCPU's time under the applied clock. */
struct offender {
	int vcpu;
	int64_t time;
};

/* What the user has said. */
struct manual_alignment {
	bool has_offset;
	int64_t offset;
	GArray *tids; /* int32_t, by vCPU; NULL if not given */
};

void manual_alignment_clear(struct manual_alignment *manual);
void manual_alignment_add_thread(struct manual_alignment *manual, int32_t tid);

/* A whole number of nanoseconds, and "TID,TID,..." in which 0 is unknown. False if malformed. */
bool manual_alignment_parse_offset(struct manual_alignment *manual, const char *text);
bool manual_alignment_parse_map(struct manual_alignment *manual, const char *text);

enum alignment_stage {
	ALIGNMENT_UNTRIED,
	ALIGNMENT_DISPUTED, /* the events contradict what was recorded */
	ALIGNMENT_SETTLED,
	ALIGNMENT_MEASURED, /* also has the band, the vsock estimate and the offenders */
};

struct alignment {
	enum alignment_stage stage;
	enum clock_source source; /* of the refined clock */
	struct vcpu_alignment *vcpus;
	int n_vcpus;

	/*
	 * A correction goes from the nominal clock, which is steady and has the host's rate, to the
	 * timeline. The anchor makes stored times nominal: in place of the recorded samples, or, if
	 * `on_raw`, by itself.
	 */
	struct clock_shift anchor, correction;
	bool on_raw;
	uint64_t serial; /* tells one correction from the next */

	struct clock_fit fit; /* on the nominal clock, as is `vsock` */
	struct clock_vsock_fit vsock;
	GArray *offenders;   /* the first few of each vCPU; NULL if there are none */
	const char *refusal; /* why the events gave no clock */
};

void alignment_clear(struct alignment *alignment);

void alignment_set_map(struct alignment *alignment, const int32_t *tids);

/* Summed over the vCPUs. */
struct check alignment_check(const struct alignment *alignment, bool recorded);

const char *clock_source_name(enum clock_source source);

/* Makes `shift` a single sample for all CPUs. */
void clock_shift_set_constant(struct clock_shift *shift, struct clock_sample sample);
