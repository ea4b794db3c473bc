// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/prepare.h"

#include "base/array.h"
#include "session/align.h"
#include "session/census.h"
#include "session/vcpu_map.h"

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

/* Whether a check that rides along on a pass can settle the alignment, as it usually does. */
static bool check_may_do(const struct session *session, const struct machine *guest, unsigned wants)
{
	return !(wants & WANT_MEASUREMENT) && guest->alignment.stage == ALIGNMENT_UNTRIED &&
	       session->options.clock != CLOCK_MODE_RAW && machine_has_samples(guest) &&
	       !guest->file->offset_ns && !guest->manual.has_offset && vcpu_map_is_listed(guest);
}

/* `tries_start`: the pass to come is costly to give up, so the clock is tried on its start first.
 */
static unsigned prepare(struct session *session, struct machine *machine, unsigned wants,
			bool tries_start, const struct progress *progress)
{
	if (!machine_lacks(machine, wants & WANT_CLOCK))
		return machine_lacks(machine, wants);
	if (!machine_read(session, machine->host, WANT_CENSUS | WANT_GAPS | WANT_ALIGNMENT,
			  progress))
		return machine_lacks(machine, wants) & ~WANT_CLOCK;
	if (!check_may_do(session, machine, wants) ||
	    (tries_start && !checker_accepts_start(machine))) {
		guest_align(session, machine, wants & WANT_MEASUREMENT);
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

bool session_read(struct session *session, unsigned wants, const struct progress *progress)
{
	for (int depth = 0; depth < CLOCK_MAX_NESTING; depth++)
		ptr_array_for_each(struct machine, machine, session->machines)
			if (machine_depth(machine) == depth &&
			    !machine_read(session, machine, machine_wants(session, machine, wants),
					  progress))
				return false;
	return true;
}
