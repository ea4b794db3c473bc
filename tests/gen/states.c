// SPDX-License-Identifier: LGPL-2.1-or-later
#include "states.h"

#include "config.h"

const char *const state_names[N_STATES] = {"unknown", "guest", "hypervisor", "preempted",
					   "waiting", "idle",  "blocked"};

FILE *states_open_intervals(void)
{
	FILE *file = output_open(STATES_FILE);

	fputs("guest\tvcpu\tstart\tend\tstate\thost_cpu\tholder_tid\n", file);
	return file;
}

static int compare_tids(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
	return *(const int *)a - *(const int *)b;
}

void state_log_init(struct state_log *log, const char *guest, int vcpu, FILE *intervals)
{
	*log = (struct state_log){
		.guest = guest,
		.vcpu = vcpu,
		.intervals = intervals,
		.ran_on = g_new0(bool, config.host_cpus),
	};
	for (int state = 0; state < N_STATES; state++)
		log->ns_by_holder[state] = g_tree_new_full(compare_tids, NULL, g_free, g_free);
	state_log_open(log, STATE_UNKNOWN, NONE, NONE);
}

void state_log_release(struct state_log *log)
{
	for (int state = 0; state < N_STATES; state++)
		g_tree_unref(log->ns_by_holder[state]);
	g_free(log->ran_on);
}

static void charge_holder(struct state_log *log, int64_t ns)
{
	GTree *totals = log->ns_by_holder[log->state];
	int64_t *total = g_tree_lookup(totals, &log->holder);

	if (total)
		*total += ns;
	else
		g_tree_insert(totals, g_memdup2(&log->holder, sizeof(log->holder)),
			      g_memdup2(&ns, sizeof(ns)));
}

void state_log_close(struct state_log *log, int64_t trace_start, int64_t end)
{
	int64_t start = MAX(log->since, trace_start);

	log->since = end;
	if (end <= start)
		return;
	log->ns[log->state] += end - start;
	if (log->holder != NONE)
		charge_holder(log, end - start);
	if (log->intervals)
		fprintf(log->intervals, "%s\t%d\t%" PRId64 "\t%" PRId64 "\t%s\t%d\t%d\n",
			log->guest, log->vcpu, start, end, state_names[log->state], log->cpu,
			log->holder);
}

void state_log_open(struct state_log *log, enum state state, int cpu, int holder)
{
	log->state = state;
	log->cpu = cpu;
	log->holder = holder;
	if (state == STATE_GUEST || state == STATE_HYPERVISOR)
		log->ran_on[cpu] = true;
}
