// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark vcpus: time in each state, who took it, and which guest tasks paid. */
#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "cli/analysis.h"
#include "cli/table.h"
#include "vm/stalls.h"

#define CULPRITS_SHOWN 5
#define VICTIMS_SHOWN 10

static void put_victims(json_object *array, const GPtrArray *vcpus, struct time_range range)
{
	g_autoptr(GArray) victims = victims_between(vcpus, range);

	array_for_each(const struct victim, victim, victims) {
		json_object *row = json_append_object(array);

		json_put(row, "guest", json_text(victim->vcpu->guest));
		json_put_guest_task(row, victim->vcpu, victim->pid);
		json_put_int(row, "lost_ns", victim->lost_ns);
		json_put_known(row, "steal_ns", vm_host_tells(victim->vcpu->host, STATES_STOLEN),
			       victim->steal_ns);
	}
}

static struct estimate vcpu_estimate(const struct analysis *analysis, const struct vcpu *vcpu)
{
	return analysis_estimate(analysis, tally_between(analysis->tally, vcpu, analysis->range),
				 analysis->range.to - analysis->range.from);
}

static void print_json(const struct analysis *analysis)
{
	json_object *root = analysis_json(analysis), *rows = json_put_array(root, "vcpus");

	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus) {
		const struct state_times times =
			vm_thread_times(vcpu->thread, analysis->range.from, analysis->range.to);
		struct blame blame = blame_between(vcpu, analysis->range);
		json_object *row = json_append_vcpu(rows, vcpu);

		json_put_known(row, "exits", vcpu->host->recorded & EVENT_BIT(EVENT_EXIT),
			       (int64_t)vcpu_count_exits(vcpu, analysis->range));
		json_put_states(row, vcpu, &times);
		json_put_known(row, "steal_ns", vm_host_tells(vcpu->host, STATES_STOLEN),
			       state_times_sum(&times, STATES_STOLEN));
		if (analysis->tally) {
			const struct estimate estimate = vcpu_estimate(analysis, vcpu);

			json_put_estimate(row, &estimate);
		}
		json_put_blame(row, "preempted_by", vcpu, &blame);
		blame_clear(&blame);
	}
	put_victims(json_put_array(root, "guest_tasks"), analysis->vcpus, analysis->range);
	json_print(root, true);
}

static void name_cells(struct table *table, const struct vcpu *vcpu)
{
	table_cell(table, "%s", vcpu->guest);
	table_cell(table, "%d", vcpu->number);
}

static void state_cells(struct table *table, const struct analysis *analysis,
			const struct vcpu *vcpu, const struct state_times *times,
			const unsigned *columns, size_t n)
{
	for (size_t i = 0; i < n; i++)
		table_cell(table, "%s",
			   vm_host_tells(vcpu->host, columns[i])
				   ? analysis_duration(analysis, state_times_sum(times, columns[i]))
					     .text
				   : "-");
}

static void print_states(const struct analysis *analysis)
{
	static const unsigned columns[] = {
		STATE_BIT(STATE_GUEST),	  STATES_HYPERVISOR,	    STATE_BIT(STATE_PREEMPTED),
		STATE_BIT(STATE_WAITING), STATE_BIT(STATE_IDLE),    STATE_BIT(STATE_BLOCKED),
		STATE_BIT(STATE_UNKNOWN), STATE_BIT(STATE_OUTSIDE),
	};
	static const unsigned parts[] = {STATE_BIT(STATE_KERNEL), STATE_BIT(STATE_USER),
					 STATE_BIT(STATE_POLLING)};
	const int64_t span = analysis->range.to - analysis->range.from;
	const char *tracing = analysis->tally ? "|>tracing" : "";
	bool any_outside = false;

	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus)
		any_outside |= vm_host_tells(vcpu->host, STATE_BIT(STATE_OUTSIDE));

	g_autofree char *headings = g_strconcat(
		"VM|>vCPU|>guest|>hypervisor|>preempted|>waiting|>idle|>blocked|>unknown",
		any_outside ? "|>outside" : "", "|>steal", tracing, NULL);
	g_autofree char *thread_headings = g_strconcat(
		"VM|>vCPU|host thread|>exits|>kernel|>VMM|>polling", tracing, "|host CPUs", NULL);
	struct table *states = table_new(headings);
	struct table *threads = table_new(thread_headings);

	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus) {
		const int32_t tid = vcpu->thread->tid;
		const struct state_times times =
			vm_thread_times(vcpu->thread, analysis->range.from, analysis->range.to);
		g_autofree char *cpus = dat_tasks_cpu_list(vcpu->host_names, tid);

		name_cells(states, vcpu);
		state_cells(states, analysis, vcpu, &times, columns,
			    G_N_ELEMENTS(columns) - !any_outside);
		table_cell(states, "%s",
			   vm_host_tells(vcpu->host, STATES_STOLEN)
				   ? share_figure(state_times_sum(&times, STATES_STOLEN), span).text
				   : "-");
		name_cells(threads, vcpu);
		table_cell(threads, "%s-%d", dat_tasks_last_name(vcpu->host_names, tid), tid);
		table_cell(threads, "%zu", vcpu_count_exits(vcpu, analysis->range));
		state_cells(threads, analysis, vcpu, &times, parts, G_N_ELEMENTS(parts));
		if (analysis->tally) {
			const struct estimate estimate = vcpu_estimate(analysis, vcpu);

			table_cell(states, "%s", estimate_share(&estimate).text);
			table_cell(threads, "%s", estimate_duration(&estimate).text);
		}
		table_cell(threads, "%s", cpus);
	}
	table_print_titled(states, NULL);
	table_print_titled(threads, "Threads, and the hypervisor's time in parts");
}

static void print_blame(const struct analysis *analysis)
{
	struct table *table = table_new("VM|>vCPU|>time|>of steal|taken by");

	ptr_array_for_each(const struct vcpu, vcpu, analysis->vcpus) {
		struct blame blame = blame_between(vcpu, analysis->range);
		g_autoptr(GArray) shares = blame_shares(&blame, CULPRITS_SHOWN);

		array_for_each(const struct blame_share, share, shares) {
			name_cells(table, vcpu);
			table_cell(table, "%s", analysis_duration(analysis, share->ns).text);
			table_cell(table, "%s", share_figure(share->ns, blame_total(&blame)).text);
			table_cell(table, "%s", share->label);
		}
		blame_clear(&blame);
	}
	table_print_titled(table, "Who took the time");
}

static void print_victims(const struct analysis *analysis)
{
	g_autoptr(GArray) victims = victims_between(analysis->vcpus, analysis->range);
	struct table *table = table_new("VM|guest task|>lost|>of it steal");
	int n_shown = 0;

	array_for_each(const struct victim, victim, victims) {
		if (victim->pid == TASK_UNKNOWN || n_shown++ >= VICTIMS_SHOWN)
			continue;
		table_cell(table, "%s", victim->vcpu->guest);
		table_cell(table, "%s-%d", vcpu_guest_task_name(victim->vcpu, victim->pid),
			   victim->pid);
		table_cell(table, "%s", analysis_duration(analysis, victim->lost_ns).text);
		table_cell(table, "%s",
			   vm_host_tells(victim->vcpu->host, STATES_STOLEN)
				   ? analysis_duration(analysis, victim->steal_ns).text
				   : "-");
	}
	table_print_titled(table, "The guest tasks that lost most");
}

static int vcpus_run(struct invocation *call, struct error *err)
{
	struct analysis analysis;
	const int status = analysis_open(call, WANT_STATES | WANT_TIMELINES, &analysis, err);

	vcpus_index(analysis.vcpus);
	if (!status && call->json) {
		print_json(&analysis);
	} else if (!status && !analysis.vcpus->len) {
		analysis_print_nothing(&analysis, "No vCPU ran in this recording.");
	} else if (!status) {
		analysis_print_range(&analysis);
		print_states(&analysis);
		print_blame(&analysis);
		print_victims(&analysis);
	}
	analysis_clear(&analysis);
	return status;
}

const struct command vcpus_command = {
	.name = "vcpus",
	.summary = "Show where each vCPU's time went, who took it, and which guest tasks paid.",
	.takes_any_vm = true,
	.run = vcpus_run,
};
