// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/blame.h"

#include "base/array.h"
#include "base/units.h"

static struct key charge_key(int32_t tid, int32_t guest_pid, enum vm_state state)
{
	return (struct key){{tid, guest_pid, state}};
}

/* Where the holder is a traced vCPU, the time is split among the tasks that it ran. */
static void charge(const struct vcpu *vcpu, const struct interval *interval, struct time_range part,
		   struct ledger *ledger, int64_t position)
{
	const int32_t tid = vm_host_holder(vcpu->host, interval).tid;
	const struct vm_thread *thief = tid > 0 ? vm_host_thread(vcpu->host, tid) : NULL;
	const struct timeline *tasks = thief && thief->vcpu ? thief->vcpu->tasks : NULL;

	if (!tasks) {
		ledger_add(ledger, charge_key(tid, TASK_UNKNOWN, interval->state), position,
			   part.to - part.from);
		return;
	}
	for (size_t i = timeline_run_at(tasks, part.from);
	     i < tasks->runs.n && tasks->runs.at[i].start < part.to; i++)
		ledger_add(
			ledger, charge_key(tid, tasks->runs.at[i].pid, interval->state), position,
			range_overlap(part, tasks->runs.at[i].start, timeline_run_end(tasks, i)));
}

/* Files the intervals [first, end) by chapter, as far as they lie in the range. */
static void charge_intervals(const struct vcpu *vcpu, size_t first, size_t end,
			     struct time_range range, struct ledger *ledger, bool by_chapter)
{
	const struct interval *intervals = vcpu->thread->intervals.at;

	for (size_t i = first; i < end; i++) {
		if (!state_in(intervals[i].state, STATES_STOLEN))
			continue;

		const struct time_range part = {MAX(range.from, intervals[i].start),
						MIN(range.to, intervals[i + 1].start)};

		if (part.from < part.to)
			charge(vcpu, &intervals[i], part, ledger,
			       by_chapter ? (int64_t)(i / CHAPTER_INTERVALS) : 0);
	}
}

void blame_index(struct vcpu *vcpu)
{
	vcpu->blame_index = ledger_new();
	charge_intervals(vcpu, 0, vcpu->thread->intervals.n,
			 (struct time_range){INT64_MIN, INT64_MAX}, vcpu->blame_index, true);
}

static struct ledger *charges_between(const struct vcpu *vcpu, struct time_range range)
{
	const size_t first = vm_thread_interval_at(vcpu->thread, range.from);
	const size_t last = vm_thread_interval_at(vcpu->thread, range.to);
	const size_t inner = first / CHAPTER_INTERVALS + 1, inner_end = last / CHAPTER_INTERVALS;
	struct ledger *totals = ledger_new();

	if (!vcpu->blame_index || inner >= inner_end) {
		charge_intervals(vcpu, first, last + 1, range, totals, false);
		return totals;
	}
	charge_intervals(vcpu, first, inner * CHAPTER_INTERVALS, range, totals, false);
	ledger_collect(vcpu->blame_index, (int64_t)inner, (int64_t)inner_end - 1, totals);
	charge_intervals(vcpu, inner_end * CHAPTER_INTERVALS, last + 1, range, totals, false);
	return totals;
}

static void add_guest_task(struct culprit *culprit, int32_t pid, int64_t ns)
{
	const struct task_time first = {pid, ns};

	array_for_each(struct task_time, task, culprit->guest_tasks)
		if (task->pid == pid) {
			task->ns += ns;
			return;
		}
	g_array_append_val(culprit->guest_tasks, first);
}

static struct culprit *culprit_of(const struct vcpu *vcpu, struct blame *blame, GHashTable *places,
				  int32_t tid)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GINT_TO_POINTER(tid)));

	if (!place) {
		const struct vm_thread *thief = vm_host_thread(vcpu->host, tid);
		const struct culprit culprit = {
			.tid = tid,
			.task = dat_tasks_last_name(vcpu->host_names, tid),
			.vcpu = thief ? thief->vcpu : NULL,
			.guest_tasks = g_array_new(FALSE, FALSE, sizeof(struct task_time)),
		};

		place = g_array_append_val(blame->culprits, culprit)->len;
		g_hash_table_insert(places, GINT_TO_POINTER(tid), GUINT_TO_POINTER(place));
	}
	return &g_array_index(blame->culprits, struct culprit, place - 1);
}

static int compare_culprits(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return culprit_ns(a) != culprit_ns(b) ? COMPARE(culprit_ns(b), culprit_ns(a))
					      : COMPARE(a->tid, b->tid);
}

static int compare_task_times(const void *left, const void *right)
{
	const struct task_time *a = left, *b = right;

	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->pid, b->pid);
}

struct blame blame_between(const struct vcpu *vcpu, struct time_range range)
{
	struct blame blame = {.culprits = g_array_new(FALSE, FALSE, sizeof(struct culprit))};
	struct ledger *charges = charges_between(vcpu, range);
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

	for (uint32_t row = 0; row < ledger_n_rows(charges); row++) {
		const struct key key = ledger_key(charges, row);
		const int32_t tid = (int32_t)key.words[0], guest_pid = (int32_t)key.words[1];
		const bool preempted = key.words[2] == STATE_PREEMPTED;
		const int64_t ns = ledger_total(charges, row);

		if (tid == HOLDER_UNKNOWN) {
			blame.unattributed_ns += ns;
		} else if (!tid) {
			*(preempted ? &blame.throttled_ns : &blame.wakeup_latency_ns) += ns;
		} else if (ns) {
			struct culprit *culprit = culprit_of(vcpu, &blame, places, tid);

			*(preempted ? &culprit->preempted_ns : &culprit->waiting_ns) += ns;
			if (guest_pid != TASK_UNKNOWN)
				add_guest_task(culprit, guest_pid, ns);
		}
	}
	ledger_free(charges);
	g_array_sort(blame.culprits, compare_culprits);
	array_for_each(struct culprit, culprit, blame.culprits)
		g_array_sort(culprit->guest_tasks, compare_task_times);
	return blame;
}

void blame_clear(struct blame *blame)
{
	array_for_each(struct culprit, culprit, blame->culprits)
		g_array_unref(culprit->guest_tasks);
	g_array_unref(blame->culprits);
}

/* A vCPU is named with the task that it ran most, and with its share unless that is nearly all. */
static char *culprit_label(const struct culprit *culprit)
{
	const struct vcpu *vcpu = culprit->vcpu;

	if (!vcpu)
		return g_strdup_printf("%s-%d", culprit->task, culprit->tid);
	if (!culprit->guest_tasks->len)
		return g_strdup_printf("%s vCPU %d", vcpu->guest, vcpu->number);

	const struct task_time *top = &g_array_index(culprit->guest_tasks, struct task_time, 0);
	g_autofree char *task = vcpu_guest_task_label(vcpu, top->pid);

	if (top->ns >= culprit_ns(culprit) - culprit_ns(culprit) / 10)
		return g_strdup_printf("%s vCPU %d (%s)", vcpu->guest, vcpu->number, task);
	return g_strdup_printf("%s vCPU %d (%s %s)", vcpu->guest, vcpu->number,
			       share_figure(top->ns, culprit_ns(culprit)).text, task);
}

int64_t blame_total(const struct blame *blame)
{
	int64_t total = blame->throttled_ns + blame->wakeup_latency_ns + blame->unattributed_ns;

	array_for_each(const struct culprit, culprit, blame->culprits)
		total += culprit_ns(culprit);
	return total;
}

static void share_clear(void *share)
{
	g_free(((struct blame_share *)share)->label);
}

static int compare_shares(const void *a, const void *b)
{
	return COMPARE(((const struct blame_share *)b)->ns, ((const struct blame_share *)a)->ns);
}

static void share_add(GArray *shares, const char *label, int64_t ns, const struct culprit *culprit)
{
	if (!ns)
		return;

	const struct blame_share share = {culprit ? culprit_label(culprit) : g_strdup(label), ns,
					  culprit};

	g_array_append_val(shares, share);
}

GArray *blame_shares(const struct blame *blame, guint limit)
{
	GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct blame_share));
	int64_t rest = blame_total(blame);

	g_array_set_clear_func(shares, share_clear);
	array_for_each(const struct culprit, culprit, blame->culprits)
		if (shares->len < limit)
			share_add(shares, NULL, culprit_ns(culprit), culprit);
	share_add(shares, "throttled or migrating", blame->throttled_ns, NULL);
	share_add(shares, "wake-up latency", blame->wakeup_latency_ns, NULL);
	share_add(shares, "unknown", blame->unattributed_ns, NULL);
	g_array_sort(shares, compare_shares);
	g_array_set_size(shares, MIN(shares->len, limit));
	array_for_each(const struct blame_share, share, shares)
		rest -= share->ns;
	share_add(shares, "others", rest, NULL);
	return shares;
}

char *blame_top_label(const struct blame *blame)
{
	g_autoptr(GArray) shares = blame_shares(blame, 1);

	return shares->len ? g_strdup(g_array_index(shares, struct blame_share, 0).label) : NULL;
}
