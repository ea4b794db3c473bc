// SPDX-License-Identifier: LGPL-2.1-or-later
/* What vcpus, exits and stalls share. */
#pragma once

#include "base/units.h"
#include "cli/cli.h"
#include "out/json.h"
#include "overhead/estimate.h"
#include "session/vcpus.h"
#include "vm/blame.h"

struct analysis {
	const struct session *session;
	GPtrArray *all, *vcpus; /* the second has those that --guest asks for */
	struct time_range range;
	bool in_ticks;

	struct tally *tally; /* NULL without --overhead */
	struct calibration calibration;
};

/* Also tells the user what the recording lacks. Clear `analysis` in any case. */
int analysis_open(struct invocation *call, unsigned wants, struct analysis *analysis,
		  struct error *err);
void analysis_clear(struct analysis *analysis);

/* The outermost object, with the unit and the range. */
json_object *analysis_json(const struct analysis *analysis);
void analysis_print_range(const struct analysis *analysis);

/* Prints that there is nothing to show: `finding`, if that is known to be why. */
void analysis_print_nothing(const struct analysis *analysis, const char *finding);

/* Adds an object that names the vCPU. */
json_object *json_append_vcpu(json_object *array, const struct vcpu *vcpu);

/* Null where the task is not known. */
void json_put_guest_task(json_object *object, const struct vcpu *vcpu, int32_t pid);

/* The culprits as `key`, and what no task is to blame for beside it. */
void json_put_blame(json_object *object, const char *key, const struct vcpu *vcpu,
		    const struct blame *blame);

/* Null for the states that the recording cannot tell. */
void json_put_states(json_object *object, const struct vcpu *vcpu, const struct state_times *times);

/* As "tracing"; null where the events are not known. */
void json_put_estimate(json_object *object, const struct estimate *estimate);

/* `whole` is the measured time that the events lie in. */
static inline struct estimate analysis_estimate(const struct analysis *analysis,
						struct event_counts counts, int64_t whole)
{
	return estimate_of(&analysis->calibration, counts, whole, analysis->in_ticks);
}

static inline struct figure analysis_duration(const struct analysis *analysis, int64_t ns)
{
	return duration_figure(ns, analysis->in_ticks);
}
