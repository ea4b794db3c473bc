// SPDX-License-Identifier: LGPL-2.1-or-later
/* One trace file, and what is known of the machine that it was recorded on. */
#pragma once

#include "dat/merge.h"
#include "dat/printer.h"
#include "dat/tasks.h"
#include "session/alignment.h"
#include "vm/host.h"
#include "vm/timeline.h"

enum machine_role {
	MACHINE_ALONE,
	MACHINE_HOST,
	MACHINE_GUEST,
};

/* How a machine's clock relates to the session's timeline. */
enum machine_sync {
	SYNC_REFERENCE,	  /* it is the timeline */
	SYNC_RECORDED,	  /* by TIME_SHIFT samples, against a host that is loaded */
	SYNC_HOST_ABSENT, /* by TIME_SHIFT samples, against a host that is not */
	SYNC_FOUND,	  /* by what the events show, or what the user gave */
	SYNC_NO_DATA,	  /* not at all: nothing was recorded */
	SYNC_WRONG_PEER,  /* not at all: it belongs to another recording */
};

/* What a pass over the events found. */
struct census {
	bool complete;
	uint64_t n_events;
	uint64_t n_lost;	   /* in the gaps that have a count */
	uint64_t n_gaps;	   /* places where events are missing */
	uint64_t n_uncounted_gaps; /* of those */

	/* Of all events, whatever the range. */
	uint64_t n_all_events;
	int64_t first_ts, last_ts; /* on the timeline */
};

struct machine {
	struct dat_file *file;
	unsigned serial; /* no other machine of this process has it */

	/* Set by session_link(). */
	char *name;
	enum machine_role role;
	enum machine_sync sync;
	struct machine *host;
	const struct dat_guest *listing; /* the host's GUEST option for this machine */
	struct clock_map clock;
	int64_t offset; /* what `clock` holds of its own OFFSET option */
	bool in_ticks;
	struct dat_source *sources; /* one for each buffer */

	struct manual_alignment manual;

	/* Learned in passes over the events, and dropped when the clock changes. */
	struct census census;
	struct vm_host *vms;
	struct timelines *timelines;
	struct packet_log *packets;	     /* of its end, as a host */
	const struct dat_buffer *kvm_buffer; /* that holds its KVM events, if any */

	/* Dropped when the host or its clock are no longer these. */
	struct alignment alignment;
	const struct machine *aligned_host;
	struct clock_map aligned_clock;

	/* Made at first use: go through the functions below. */
	struct dat_formats *formats;
	struct dat_tasks *tasks;
	struct dat_printer *printer;
	enum {
		KVM_UNKNOWN,
		KVM_ABSENT,
		KVM_PRESENT
	} kvm;
};

struct machine *machine_open(const char *path, struct error *err);
/* A new machine from the same content; fails if the file has been written to. */
struct machine *machine_reopen(const struct machine *machine, struct error *err);
void machine_free(struct machine *machine);

struct dat_formats *machine_formats(struct machine *machine);
struct dat_tasks *machine_tasks(struct machine *machine);
struct dat_printer *machine_printer(struct machine *machine);

void machine_forget_times(struct machine *machine);

/* Of all its buffers, on its clock. */
struct dat_merge *machine_merge(const struct machine *machine);

/* An array of struct dat_source: the buffers that are on the machine's clock, put on another. */
GArray *machine_sources_on(const struct machine *machine, const struct clock_map *clock);

/*
 * Shows every block to an observer, on the given clock, but for buffers that have one of their own.
 * `losses`, unless NULL, gets an array of struct dat_loss.
 */
void machine_observe(const struct machine *machine, const struct clock_map *clock,
		     const struct dat_observer *observer, GArray **losses);

/* The file's TIME_SHIFT samples; none if it is tied to another host than they were taken with. */
const struct clock_shift *machine_samples(const struct machine *machine);
bool machine_has_samples(const struct machine *machine);

bool machine_has_events_in(const struct machine *machine, int64_t from, int64_t to);

/* Whether it lists guests, enters one, or writes to one by vsock. May read the events. */
bool machine_runs_guests(struct machine *machine);

/* Whether the trace ids say that the two were recorded together, as host and guest. */
bool machine_is_host_of(const struct machine *host, const struct machine *guest);

/* How many hosts lie above it. */
int machine_depth(const struct machine *machine);

bool machine_is_aligned(const struct machine *machine);

/* A guest's vCPUs; 0 for other machines. */
int machine_n_vcpus(const struct machine *machine);

/* The host thread that ran a vCPU, by the GUEST option, and by all that is known; or 0. */
int32_t machine_listed_thread(const struct machine *machine, int vcpu);
int32_t machine_vcpu_thread(const struct machine *machine, int vcpu);

const char *machine_role_name(enum machine_role role);
const char *machine_sync_name(enum machine_sync sync);
