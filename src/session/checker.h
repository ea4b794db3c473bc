// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holds guest events against the times at which their vCPU's thread was outside its guest. */
#pragma once

#include "session/machine.h"

/* What one thread's events rule out, and where they say nothing. */
struct verdicts {
	struct clock_gaps gaps, blind;
};

/* With no thread, nothing can be judged. */
extern const struct verdicts no_verdicts;

struct verdicts verdicts_of(const struct vm_thread *thread);
void verdicts_clear(struct verdicts *verdicts);

/* Judges times that are on the timeline, in order, and `stride` bytes apart. */
struct check verdicts_judge(const struct verdicts *verdicts, const int64_t *times, size_t n,
			    size_t stride);

/* Checks a guest's clock and listed threads as they are, riding along on a merge of its events. */
struct checker;

/* Whether the first events pass, which is where most wrong clocks show. */
bool checker_accepts_start(struct machine *guest);

struct checker *checker_begin(struct machine *guest, struct dat_merge *merge);
bool checker_has_objected(const struct checker *checker);

/* Settles the guest's alignment if all its events were seen and none is ruled out. */
void checker_end(struct checker *checker, bool whole);
