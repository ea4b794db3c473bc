// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/pass.h"

#include "session/census.h"
#include "session/checker.h"
#include "vm/host_pass.h"

#define WANT_VMS (WANT_GAPS | WANT_STATES | WANT_REASONS | WANT_EXITS)

struct pass {
	struct machine *machine;
	struct dat_merge *merge;
	struct census_taker *census;
	struct timelines *timelines;
	struct host_pass *vms;
	struct checker *checker;
};

static enum vm_depth depth_wanted(unsigned wants)
{
	return wants & WANT_EXITS     ? VM_EXITS
	       : wants & WANT_REASONS ? VM_REASONS
	       : wants & WANT_STATES  ? VM_STATES
				      : VM_GAPS;
}

unsigned machine_lacks(const struct machine *machine, unsigned wants)
{
	const enum alignment_stage stage = machine->alignment.stage;

	if (machine->census.complete)
		wants &= ~WANT_CENSUS;
	if (machine->timelines)
		wants &= ~WANT_TIMELINES;
	if (machine->vms && machine->vms->depth >= depth_wanted(wants))
		wants &= ~WANT_VMS;
	if (!machine->host || stage >= ALIGNMENT_SETTLED)
		wants &= ~WANT_ALIGNMENT;
	if (!machine->host || stage == ALIGNMENT_MEASURED)
		wants &= ~WANT_MEASUREMENT;
	return wants;
}

struct pass *pass_begin(const struct session *session, struct machine *machine, unsigned wants,
			struct dat_merge *merge)
{
	struct pass *pass = g_new0(struct pass, 1);

	pass->machine = machine;
	pass->merge = merge;
	if (wants & WANT_CENSUS)
		pass->census = census_begin(session, machine, merge);
	if (wants & WANT_TIMELINES) {
		pass->timelines = timelines_new(machine->file, machine_formats(machine));
		timelines_attach(pass->timelines, merge);
	}
	if (wants & WANT_VMS) {
		pass->vms = host_pass_new(machine->file, machine_formats(machine),
					  machine_tasks(machine), depth_wanted(wants),
					  machine->in_ticks);
		host_pass_attach(pass->vms, merge);
	}
	if (wants & WANT_ALIGNMENT)
		pass->checker = checker_begin(machine, merge);
	return pass;
}

static void vms_finish(struct pass *pass, bool whole)
{
	struct machine *machine = pass->machine;
	struct vm_host *vms = host_pass_finish(pass->vms, pass->merge);

	while (!vms) {
		struct dat_merge *again = machine_merge(machine);

		host_pass_attach(pass->vms, again);
		while (whole && dat_merge_next_unsorted(again))
			;
		vms = host_pass_finish(pass->vms, again);
		dat_merge_free(again);
	}
	vm_host_free(whole ? machine->vms : vms);
	if (whole) {
		machine->vms = vms;
		machine->kvm_buffer = vms->kvm_buffer;
	}
}

static void pass_finish(struct pass *pass, bool whole)
{
	if (pass->census)
		census_end(pass->census, whole);
	if (pass->timelines && whole) {
		timelines_finish(pass->timelines, pass->machine->offset);
		pass->machine->timelines = g_steal_pointer(&pass->timelines);
	}
	timelines_free(pass->timelines);
	if (pass->vms)
		vms_finish(pass, whole);
	if (pass->checker)
		checker_end(pass->checker, whole);
	g_free(pass);
}

void pass_end(struct pass *pass)
{
	pass_finish(pass, true);
}

bool pass_run(const struct session *session, struct machine *machine, unsigned wants,
	      const struct progress *progress)
{
	struct dat_merge *merge = machine_merge(machine);
	struct pass *pass = pass_begin(session, machine, wants, merge);
	bool cancelled = false, objected = false;

	while (!cancelled && !objected && dat_merge_next_unsorted(merge)) {
		objected = pass->checker && checker_has_objected(pass->checker);
		cancelled = progress && !progress->report(progress->context, machine,
							  dat_merge_progress(merge));
	}
	pass_finish(pass, !cancelled && !objected);
	dat_merge_free(merge);
	return !cancelled;
}
