// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/moment.h"

#include "base/array.h"
#include "vm/blame.h"

struct moment moment_at(const struct vcpu *vcpu, int64_t time)
{
	const struct interval *interval =
		&vcpu->thread->intervals.at[vm_thread_interval_at(vcpu->thread, time)];
	struct moment moment = {vcpu, interval->state, HOLDER_UNKNOWN, HOLDER_UNKNOWN,
				timeline_task_at(vcpu->tasks, time)};

	if (state_in(moment.state, STATES_ON_CPU))
		moment.host_cpu = interval->place;
	if (state_in(moment.state, STATES_STOLEN)) {
		const struct holder holder = vm_host_holder(vcpu->host, interval);

		moment.host_cpu = holder.cpu;
		moment.holder = holder.tid;
	}
	return moment;
}

char *moment_describe(const struct moment *moment, int64_t time)
{
	const struct vcpu *vcpu = moment->vcpu;
	GString *text = g_string_new(NULL);

	if (moment->host_cpu != HOLDER_UNKNOWN)
		g_string_append_printf(text, "host CPU %d > ", moment->host_cpu);
	g_string_append_printf(text, "%s-%d",
			       dat_tasks_last_name(vcpu->host_names, vcpu->thread->tid),
			       vcpu->thread->tid);
	if (moment->guest_pid != TASK_UNKNOWN)
		g_string_append_printf(text, " > %s-%d",
				       vcpu_guest_task_name(vcpu, moment->guest_pid),
				       moment->guest_pid);
	g_string_append_printf(text, ": %s", vm_state_description(moment->state));
	if (moment->holder != HOLDER_UNKNOWN) {
		struct blame blame = blame_between(vcpu, (struct time_range){time, time + 1});
		g_autofree char *label = blame_top_label(&blame);

		g_string_append_printf(text, moment->holder ? ", behind %s" : " (%s)", label);
		blame_clear(&blame);
	}
	return g_string_free(text, FALSE);
}

GArray *stalls_explaining(const GPtrArray *vcpus, int64_t time)
{
	GArray *stalls = g_array_new(FALSE, FALSE, sizeof(struct stall));
	g_autoptr(GPtrArray) running = g_ptr_array_new();
	int64_t longest = 0;
	struct stall stall;

	ptr_array_for_each(struct vcpu, vcpu, vcpus)
		if (stall_at(vcpu, time, &stall) && stall.guest_pid && stall.resumed <= time) {
			g_array_append_val(stalls, stall);
			longest = MAX(longest, stall.duration);
		} else {
			g_ptr_array_add(running, vcpu);
		}
	for (guint i = 0; i < running->len; i++) {
		const GPtrArray one = {&running->pdata[i], 1};
		g_autoptr(GArray) before = stalls_longest(
			&one, (struct time_range){time - MOMENT_LOOKBACK_NS, time}, 1);

		if (before->len && g_array_index(before, struct stall, 0).duration > longest)
			g_array_append_vals(stalls, before->data, 1);
	}
	g_array_sort(stalls, stalls_compare);
	return stalls;
}
