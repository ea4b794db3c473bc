// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overhead/exit_tally.h"

#include "base/array.h"

struct exit_tally {
	const struct tally *tally;
	GPtrArray *vcpus; /* a copy, which owns none of them */
	unsigned grouping;
	struct interner *labels;
	struct ledger **ledgers; /* by vCPU; keys are label, guest pid, kind */
};

/* `next` has, by kind, the first event that may lie in this exit or a later one. */
static void exit_file(const struct thread_events *events, struct time_range exit, size_t *next,
		      struct key key, struct ledger *ledger)
{
	for (enum probe_kind kind = 0; kind < N_KINDS; kind++) {
		const int64_t *times = events->times[kind].at;
		int64_t n = 0;

		for (; next[kind] < events->times[kind].n && times[next[kind]] < exit.to;
		     next[kind]++)
			n += times[next[kind]] >= exit.from;
		key.words[2] = kind;
		if (n)
			ledger_append(ledger, key, exit.from, n);
	}
}

static struct ledger *vcpu_file(struct exit_tally *exits, const struct vcpu *vcpu)
{
	const struct thread_events *events = tally_thread(exits->tally, vcpu);
	const struct vm_thread *thread = vcpu->thread;
	const struct timeline *tasks = exits->grouping & BY_TASK ? vcpu->tasks : NULL;
	const unsigned known_states = vm_host_known_states(vcpu->host);
	g_autofree uint32_t *labels = g_new0(uint32_t, interner_size(vcpu->host->sites)); /* + 1 */
	struct ledger *ledger = ledger_new();
	size_t next[N_KINDS] = {0};

	for (size_t exit = 0; events && exit < thread->exits.n; exit++) {
		const struct vm_exit *record = &thread->exits.at[exit];

		if (!exit_is_timed(record, known_states))
			continue;

		const struct time_range span = {
			vm_exit_time(thread, exit),
			thread->intervals.at[vm_exit_end(thread, exit)].start};

		if (G_UNLIKELY(!labels[record->site]))
			labels[record->site] =
				interner_number(exits->labels,
						exit_label(vcpu, record->site, exits->grouping)) +
				1;
		exit_file(events, span, next,
			  (struct key){
				  {labels[record->site] - 1, timeline_task_at(tasks, span.from)}},
			  ledger);
	}
	return ledger;
}

struct exit_tally *exit_tally_new(const struct tally *tally, const GPtrArray *vcpus,
				  unsigned grouping)
{
	struct exit_tally *exits = g_new(struct exit_tally, 1);

	*exits = (struct exit_tally){tally, g_ptr_array_new(), grouping, interner_new(),
				     g_new(struct ledger *, vcpus->len)};
	g_ptr_array_extend(exits->vcpus, (GPtrArray *)vcpus, NULL, NULL);
	for (guint i = 0; i < vcpus->len; i++)
		exits->ledgers[i] = vcpu_file(exits, vcpus->pdata[i]);
	return exits;
}

void exit_tally_free(struct exit_tally *exits)
{
	if (!exits)
		return;
	for (guint i = 0; i < exits->vcpus->len; i++)
		ledger_free(exits->ledgers[i]);
	g_ptr_array_unref(exits->vcpus);
	interner_free(exits->labels);
	g_free(exits->ledgers);
	g_free(exits);
}

static struct key group_key(const struct exit_tally *exits, const struct vcpu *vcpu, uint32_t label,
			    int32_t guest_pid)
{
	const void *owner = exits->grouping & BY_VCPU ? (const void *)vcpu : vcpu->guest;

	return (struct key){{label, guest_pid, (uintptr_t)owner}};
}

struct event_counts *exit_tally_between(const struct exit_tally *exits, const GArray *groups,
					struct time_range range)
{
	struct event_counts *counts = g_new0(struct event_counts, groups->len);
	g_autofree guint *places = g_new(guint, groups->len); /* in `groups`, by key */
	struct interner *keys = interner_new();

	for (guint i = 0; i < groups->len; i++) {
		const struct exit_group *group = &g_array_index(groups, struct exit_group, i);
		const uint32_t label =
			interner_find(exits->labels, (struct key){{(uintptr_t)group->reason,
								   (uintptr_t)group->detail,
								   (uintptr_t)group->function}});

		counts[i].known = group->n_timed && tally_thread(exits->tally, group->vcpu);
		places[interner_number(keys,
				       group_key(exits, group->vcpu, label, group->guest_pid))] = i;
	}
	for (guint i = 0; i < exits->vcpus->len; i++)
		for (uint32_t row = 0; row < ledger_n_rows(exits->ledgers[i]); row++) {
			const struct key key = ledger_key(exits->ledgers[i], row);
			const uint32_t found =
				interner_find(keys, group_key(exits, exits->vcpus->pdata[i],
							      key.words[0], (int32_t)key.words[1]));

			if (found != INTERNER_ABSENT)
				counts[places[found]].n[key.words[2]] +=
					ledger_range_sum(ledger_between(exits->ledgers[i], row,
									range.from, range.to));
		}
	interner_free(keys);
	return counts;
}
