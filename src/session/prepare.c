// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/prepare.h"

#include "base/array.h"
#include "session/align.h"
#include "session/census.h"
#include "session/siblings.h"
#include "session/vcpu_map.h"

/* Before any of its guests can be aligned. */
#define WANT_OF_A_HOST (WANT_CENSUS | WANT_GAPS | WANT_ALIGNMENT)
#define WANT_CLOCK (WANT_ALIGNMENT | WANT_MEASUREMENT)

unsigned machine_wants(const struct session *session, const struct machine *machine, unsigned wants)
{
	ptr_array_for_each(const struct machine, guest, session->machines)
		if (guest->host == machine && machine_lacks(guest, wants & WANT_CLOCK))
			wants |= WANT_GAPS;
	/* Measuring reads a guest's events anyway, and leaves an outline of its census. */
	if (!machine->host && (wants & WANT_MEASUREMENT))
		wants |= WANT_CENSUS;
	return machine->host ? wants : wants & ~WANT_TIMELINES;
}

static bool is_listed_with_samples(const struct machine *guest)
{
	return machine_has_samples(guest) && !guest->manual.has_offset && vcpu_map_is_listed(guest);
}

/* Whether a check that rides along on a pass can settle the alignment, as it usually does. */
static bool check_may_do(const struct session *session, const struct machine *guest, unsigned wants)
{
	return !(wants & WANT_MEASUREMENT) && guest->alignment.stage == ALIGNMENT_UNTRIED &&
	       session->options.clock != CLOCK_MODE_RAW && !guest->file->offset_ns &&
	       is_listed_with_samples(guest);
}

/* `tries_start`: the pass to come is costly to give up, so the clock is tried on its start first.
 */
static unsigned prepare(struct session *session, struct machine *machine, unsigned wants,
			bool tries_start, const struct progress *progress)
{
	if (!machine_lacks(machine, wants & WANT_CLOCK))
		return machine_lacks(machine, wants);
	if (!machine_read(session, machine->host, WANT_OF_A_HOST, progress))
		return machine_lacks(machine, wants) & ~WANT_CLOCK;
	if (!check_may_do(session, machine, wants) ||
	    (tries_start && !checker_accepts_start(machine))) {
		guest_align(session, machine, wants & WANT_MEASUREMENT, ALIGN_BY_ANY_MEANS);
		session_link(session);
		census_outline(machine);
	}
	return machine_lacks(machine, wants);
}

unsigned machine_prepare(struct session *session, struct machine *machine, unsigned wants,
			 const struct progress *progress)
{
	return prepare(session, machine, wants, true, progress);
}

bool machine_read(struct session *session, struct machine *machine, unsigned wants,
		  const struct progress *progress)
{
	while (machine_lacks(machine, wants)) {
		const unsigned left = prepare(session, machine, wants, false, progress);

		if (progress && !progress->report(progress->context, machine, 0))
			return false;
		if (left && !pass_run(session, machine, left, progress))
			return false;
	}
	return true;
}

struct reading {
	const struct session *session;
	unsigned wants;
};

static void sibling_read(void *context, struct machine *guest, const struct progress *progress)
{
	const struct reading *reading = context;
	const unsigned wants = reading->wants;
	const bool can_pass = !machine_lacks(guest, wants & WANT_CLOCK) ||
			      check_may_do(reading->session, guest, wants);

	if (can_pass && machine_lacks(guest, wants) &&
	    !pass_run(reading->session, guest, machine_lacks(guest, wants), progress))
		return;
	if (machine_lacks(guest, wants & WANT_CLOCK))
		guest_align(reading->session, guest, wants & WANT_MEASUREMENT, ALIGN_AS_LISTED);
}

/* Does what it can for the usual guests. Whatever they still lack is then read one by one. */
static bool siblings_read(struct session *session, const struct machine *host, unsigned wants,
			  const struct progress *progress)
{
	g_autoptr(GPtrArray) guests = g_ptr_array_new();
	struct reading reading = {session, wants};

	if (machine_lacks(host, WANT_OF_A_HOST))
		return true;
	ptr_array_for_each(struct machine, guest, session->machines)
		if (guest->host == host && is_listed_with_samples(guest) &&
		    machine_lacks(guest, wants))
			g_ptr_array_add(guests, guest);
	if (guests->len < 2)
		return true;

	const bool whole = siblings_for_each(guests, sibling_read, &reading, progress);

	session_link(session);
	/* A clock that was refined has made a guest forget its pass. */
	for (guint i = guests->len; i--;) {
		census_outline(guests->pdata[i]);
		if (machine_lacks(guests->pdata[i], wants & WANT_CLOCK))
			g_ptr_array_remove_index(guests, i);
	}
	return whole && siblings_for_each(guests, sibling_read, &reading, progress);
}

bool session_read(struct session *session, unsigned wants, const struct progress *progress)
{
	for (int depth = 0; depth < CLOCK_MAX_NESTING; depth++)
		ptr_array_for_each(struct machine, machine, session->machines)
			if (machine_depth(machine) == depth &&
			    !(machine_read(session, machine, machine_wants(session, machine, wants),
					   progress) &&
			      siblings_read(session, machine, wants, progress)))
				return false;
	return true;
}
