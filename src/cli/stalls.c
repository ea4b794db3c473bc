// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark stalls: the longest times that a guest task lost, each with its cause. */
#include <stdio.h>

#include "base/array.h"
#include "cli/analysis.h"
#include "cli/table.h"
#include "vm/moment.h"

static int limit = 20;
static char *at;

static void append_stall(json_object *rows, const struct stall *stall)
{
	const struct vcpu *vcpu = stall->vcpu;
	const struct state_times times = vm_thread_times(vcpu->thread, stall->start, stall->end);
	struct blame blame = stall_blame(stall);
	g_autofree char *reason = vcpu_exit_reason(vcpu, stall->exit);
	g_autofree char *detail = vcpu_exit_detail(vcpu, stall->exit);
	json_object *row = json_append_vcpu(rows, vcpu), *states = json_object_new_object();

	json_put_int(row, "start", stall->start);
	json_put_int(row, "resumed", stall->resumed);
	json_put_int(row, "end", stall->end);
	json_put_int(row, "duration_ns", stall->duration);
	json_put(row, "complete", json_object_new_boolean(stall_is_complete(stall)));
	json_put_guest_task(row, vcpu, stall->guest_pid);
	json_put(row, "cause", json_text(vm_state_name(stall_cause(stall))));
	json_put(row, "exit_reason", json_text(reason));
	json_put(row, "exit_detail", json_text(detail));
	json_put_blame(row, "by", vcpu, &blame);
	json_put_states(states, vcpu, &times);
	json_put(row, "states", states);
	blame_clear(&blame);
}

static void print_stalls(const struct analysis *analysis, const GArray *stalls, const char *title)
{
	struct table *table = table_new(">from|>lost|VM|>vCPU|guest task|cause|exit|~taken by");
	char time[TIME_TEXT_SIZE];

	array_for_each(const struct stall, stall, stalls) {
		struct blame blame = stall_blame(stall);

		time_format(stall->resumed, analysis->in_ticks, time);
		if (!analysis->in_ticks)
			time[strlen(time) - strlen("000")] = '\0';
		table_cell(table, "%s", time);
		table_cell(table, "%s%s", stall_is_complete(stall) ? "" : ">",
			   analysis_duration(analysis, stall->duration).text);
		table_cell(table, "%s", stall->vcpu->guest);
		table_cell(table, "%d", stall->vcpu->number);
		table_take(table, vcpu_guest_task_label(stall->vcpu, stall->guest_pid));
		table_cell(table, "%s", vm_state_name(stall_cause(stall)));
		table_take(table, vcpu_exit_reason(stall->vcpu, stall->exit));
		table_take(table, stall_culprit_label(stall, &blame));
		blame_clear(&blame);
	}
	if (!stalls->len)
		puts("\nNo stalls.");
	table_print_titled(table, title);
}

static void put_moments(json_object *rows, const struct analysis *analysis, int64_t time)
{
	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus) {
		const struct moment moment = moment_at(vcpu, time);
		json_object *row = json_append_vcpu(rows, vcpu);

		json_put(row, "state", json_text(vm_state_name(moment.state)));
		json_put_known(row, "host_cpu", moment.host_cpu != HOLDER_UNKNOWN, moment.host_cpu);
		json_put_known(row, "holder_tid", moment.holder != HOLDER_UNKNOWN, moment.holder);
		json_put_guest_task(row, vcpu, moment.guest_pid);
	}
}

static void print_moments(const struct analysis *analysis, int64_t time)
{
	struct table *table = table_new("VM|>vCPU|host CPU > vCPU thread > guest task");
	char text[TIME_TEXT_SIZE];

	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus) {
		const struct moment moment = moment_at(vcpu, time);

		table_cell(table, "%s", vcpu->guest);
		table_cell(table, "%d", vcpu->number);
		table_take(table, moment_describe(&moment, time));
	}
	print_line("At %s%s", time_format(time, analysis->in_ticks, text),
		   analysis->in_ticks ? " ticks" : "");
	table_print_titled(table, NULL);
}

static int report(const struct analysis *analysis, bool json, struct error *err)
{
	int64_t time = 0;

	if (at && time_parse(at, analysis->in_ticks, &time))
		return error_set(err, -EINVAL,
				 "--at takes a time as the listing prints it, not \"%s\"", at);

	g_autoptr(GArray) stalls = at ? stalls_explaining(analysis->vcpus, time)
				      : stalls_longest(analysis->vcpus, analysis->range, limit);

	if (!json) {
		if (at)
			print_moments(analysis, time);
		else
			analysis_print_range(analysis);
		print_stalls(analysis, stalls,
			     at ? "Stalls at that moment, or just before it" : NULL);
		return 0;
	}

	json_object *root = analysis_json(analysis), *rows = json_put_array(root, "stalls");

	array_for_each(const struct stall, stall, stalls)
		append_stall(rows, stall);
	if (at) {
		json_put_int(root, "at", time);
		put_moments(json_put_array(root, "vcpus"), analysis, time);
	}
	json_print(root, true);
	return 0;
}

static int stalls_run(struct invocation *call, struct error *err)
{
	struct analysis analysis;

	if (limit < 1)
		return error_set(err, -EINVAL, "--top takes a number above 0");

	int status = analysis_open(call, WANT_REASONS | WANT_TIMELINES, &analysis, err);

	stalls_index_lengths(analysis.vcpus);
	if (!status)
		status = report(&analysis, call->json, err);
	analysis_clear(&analysis);
	return status;
}

static const GOptionEntry options[] = {
	{"top", 'n', 0, G_OPTION_ARG_INT, &limit, "How many to list (20)", "N"},
	{"at", 0, 0, G_OPTION_ARG_FILENAME, &at, "Explain this one moment instead", "T"},
	G_OPTION_ENTRY_NULL,
};

const struct command stalls_command = {
	.name = "stalls",
	.summary = "List the longest times that a guest task lost, each with its cause.",
	.options = options,
	.takes_any_vm = true,
	.run = stalls_run,
};
