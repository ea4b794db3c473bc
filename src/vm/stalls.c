// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/stalls.h"

#include "base/array.h"
#include "base/parallel.h"

/* A woken guest takes a few exits to reach its task. */
#define MAX_WAKE_EXITS 64
/* With no halt to go by, a task that starts this soon after an entry was waiting for it. */
#define MAX_WAKE_NS 500000
#define N_TABS 32

/* Goes through one vCPU's stalls in order, without a search for each one's guest task. */
struct walk {
	const struct vcpu *vcpu;
	size_t run;
};

static struct walk walk_from(const struct vcpu *vcpu, size_t exit)
{
	const bool searchable = vcpu->tasks && exit < vcpu->thread->exits.n;

	return (struct walk){
		vcpu,
		searchable ? timeline_run_at(vcpu->tasks, vm_exit_time(vcpu->thread, exit)) : 0};
}

/* The guest was idle. The stall cost the task that it woke up for, if any. */
static int32_t woken_task(const struct walk *walk, const struct stall *stall)
{
	const struct timeline *tasks = walk->vcpu->tasks;
	const struct vm_thread *thread = walk->vcpu->thread;
	const struct vm_exit *exits = thread->exits.at;

	if (walk->run + 1 == tasks->runs.n || !exits[stall->exit].complete)
		return 0;

	const struct task_run next = tasks->runs.at[walk->run + 1];

	if (!exits[stall->exit].halt && next.start - stall->end > MIN(stall->duration, MAX_WAKE_NS))
		return 0;
	for (size_t i = stall->exit + 1;
	     i < thread->exits.n && vm_exit_time(thread, i) < next.start; i++)
		if (exits[i].halt || i > stall->exit + MAX_WAKE_EXITS)
			return 0;
	return timeline_woken(tasks, walk->run, stall->start + (stall->end - stall->start) / 2);
}

/* All but its guest task. */
static inline struct stall stall_measure(const struct vcpu *vcpu, size_t exit)
{
	const struct interval *interval =
		&vcpu->thread->intervals.at[vcpu->thread->exits.at[exit].interval];
	struct stall stall = {.vcpu = vcpu,
			      .exit = exit,
			      .start = interval->start,
			      .resumed = interval->start,
			      .guest_pid = TASK_UNKNOWN};

	for (; interval->state > STATE_GUEST; interval++) {
		const int64_t end = interval[1].start, ns = end - interval->start;
		const bool rests = state_in(interval->state, STATES_RESTING);

		stall.resumed = rests ? end : stall.resumed;
		stall.duration += ns & ((int64_t)rests - 1);
		stall.stolen += ns & -(int64_t)state_in(interval->state, STATES_STOLEN);
	}
	stall.end = interval->start;
	return stall;
}

static inline void walk_to(struct walk *walk, struct stall *stall)
{
	const struct timeline *tasks = walk->vcpu->tasks;

	if (!tasks)
		return;

	/* No guest event lies inside a stretch; its middle is the safest place if the clock is off.
	 */
	while (timeline_run_end(tasks, walk->run) <= stall->start + (stall->end - stall->start) / 2)
		walk->run++;
	stall->guest_pid = tasks->runs.at[walk->run].pid;
	if (!stall->guest_pid)
		stall->guest_pid = woken_task(walk, stall);
}

/* What one task has lost that is not yet in the ledger. */
struct tab {
	int32_t pid;
	int64_t lost, stolen;
};

static void tab_settle(struct tab *tab, struct ledger *ledger, int64_t position)
{
	if (tab->lost)
		ledger_add(ledger, (struct key){{tab->pid, false}}, position, tab->lost);
	if (tab->stolen)
		ledger_add(ledger, (struct key){{tab->pid, true}}, position, tab->stolen);
	tab->lost = tab->stolen = 0;
}

static inline void tab_charge(struct tab *tab, const struct stall *stall, struct time_range range)
{
	if (G_LIKELY(range.from <= stall->start && stall->end <= range.to)) {
		tab->lost += stall->duration;
		tab->stolen += stall->stolen;
	} else if (range_overlap(range, stall->start, stall->end)) {
		const struct state_times times =
			vm_thread_times(stall->vcpu->thread, MAX(range.from, stall->start),
					MIN(range.to, stall->end));

		tab->lost += state_times_sum(&times, STATES_LOST);
		tab->stolen += state_times_sum(&times, STATES_STOLEN);
	}
}

/* Returns the length of the longest of these stalls that had a victim. */
static int64_t charge_victims(struct walk *walk, size_t first, size_t end, struct time_range range,
			      struct ledger *ledger, int64_t position)
{
	struct tab tabs[N_TABS] = {0};
	int64_t longest = 0;

	for (size_t exit = first; exit < end; exit++) {
		struct stall stall = stall_measure(walk->vcpu, exit);

		walk_to(walk, &stall);
		if (!stall.guest_pid)
			continue;

		struct tab *tab = &tabs[(uint32_t)stall.guest_pid % N_TABS];

		if (tab->pid != stall.guest_pid)
			tab_settle(tab, ledger, position);
		tab->pid = stall.guest_pid;
		tab_charge(tab, &stall, range);
		longest = MAX(longest, stall.duration);
	}
	for (size_t i = 0; i < N_TABS; i++)
		tab_settle(&tabs[i], ledger, position);
	return longest;
}

struct ledger *stalls_index(const struct vcpu_part *part)
{
	struct ledger *victims = ledger_new();
	struct walk walk = walk_from(part->vcpu, part->first);

	for (size_t first = part->first; first < part->end; first += CHAPTER_EXITS)
		part->vcpu->longest_stalls[first / CHAPTER_EXITS] =
			charge_victims(&walk, first, MIN(part->end, first + CHAPTER_EXITS),
				       (struct time_range){-CLOCK_TIME_LIMIT, CLOCK_TIME_LIMIT},
				       victims, (int64_t)(first / CHAPTER_EXITS));
	return victims;
}

static void part_measure(void *parts, size_t index)
{
	const struct vcpu_part *part = &g_array_index((GArray *)parts, struct vcpu_part, index);

	for (size_t exit = part->first; exit < part->end; exit++) {
		const int64_t duration = stall_measure(part->vcpu, exit).duration;
		int64_t *longest = &part->vcpu->longest_stalls[exit / CHAPTER_EXITS];

		*longest = MAX(*longest, duration);
	}
}

void stalls_index_lengths(const GPtrArray *vcpus)
{
	g_autoptr(GArray) parts = vcpus_split(vcpus);

	ptr_array_for_each(struct vcpu, vcpu, vcpus)
		vcpu->longest_stalls = g_new0(int64_t, vcpu_n_chapters(vcpu));
	parallel_for(parts->len, part_measure, NULL, parts);
}

/* The exits whose stretches can touch the range. */
static void exits_around(const struct vcpu *vcpu, struct time_range range, size_t *first,
			 size_t *end)
{
	*first = MAX(vm_thread_exits_before(vcpu->thread, range.from), 1) - 1;
	*end = vm_thread_exits_before(vcpu->thread, range.to + 1);
}

bool stall_at(const struct vcpu *vcpu, int64_t time, struct stall *stall)
{
	const size_t n_before = vm_thread_exits_before(vcpu->thread, time + 1);

	if (!n_before)
		return false;

	struct walk walk = walk_from(vcpu, n_before - 1);

	*stall = stall_measure(vcpu, n_before - 1);
	walk_to(&walk, stall);
	return time < stall->end;
}

int stalls_compare(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;

	if (a->duration != b->duration)
		return COMPARE(b->duration, a->duration);
	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE(a->vcpu->thread->tid, b->vcpu->thread->tid);
}

/* Candidates pile up to twice the limit, and are then cut back, which raises the bar. */
struct ranking {
	GArray *stalls;
	size_t limit;
	int64_t bar;
};

static void ranking_trim(struct ranking *ranking)
{
	g_array_sort(ranking->stalls, stalls_compare);
	if (ranking->stalls->len < ranking->limit)
		return;
	g_array_set_size(ranking->stalls, ranking->limit);
	ranking->bar = g_array_index(ranking->stalls, struct stall, ranking->limit - 1).duration;
}

static void rank_exits(const struct vcpu *vcpu, size_t first, size_t end, struct time_range range,
		       struct ranking *ranking)
{
	struct walk walk = walk_from(vcpu, first);

	for (size_t exit = first; exit < end; exit++) {
		struct stall stall = stall_measure(vcpu, exit);

		if (stall.duration < ranking->bar || stall.end <= range.from ||
		    stall.resumed > range.to)
			continue;
		walk_to(&walk, &stall);
		if (stall.guest_pid &&
		    g_array_append_val(ranking->stalls, stall)->len / 2 >= ranking->limit)
			ranking_trim(ranking);
	}
}

GArray *stalls_longest(const GPtrArray *vcpus, struct time_range range, size_t limit)
{
	struct ranking ranking = {g_array_new(FALSE, FALSE, sizeof(struct stall)), MAX(limit, 1),
				  1};

	ptr_array_for_each(const struct vcpu, vcpu, vcpus) {
		size_t first, end;

		exits_around(vcpu, range, &first, &end);
		for (size_t next; first < end; first = next) {
			const size_t chapter = first / CHAPTER_EXITS;

			next = MIN(end, (chapter + 1) * CHAPTER_EXITS);
			if (!vcpu->longest_stalls || vcpu->longest_stalls[chapter] >= ranking.bar)
				rank_exits(vcpu, first, next, range, &ranking);
		}
	}
	ranking_trim(&ranking);
	return ranking.stalls;
}

enum vm_state stall_cause(const struct stall *stall)
{
	struct state_times times = vm_thread_times(stall->vcpu->thread, stall->start, stall->end);
	enum vm_state cause = STATE_KERNEL;

	times.ns[STATE_KERNEL] += times.ns[STATE_USER];
	for (enum vm_state state = STATE_PREEMPTED; state < N_STATES; state++)
		if (state_in(state, STATES_LOST) && times.ns[state] > times.ns[cause])
			cause = state;
	return cause;
}

char *stall_culprit_label(const struct stall *stall, const struct blame *blame)
{
	return state_in(stall_cause(stall), STATES_STOLEN) ? blame_top_label(blame) : NULL;
}

static void losses_add(const struct vcpu *vcpu, size_t first, size_t end, struct time_range range,
		       struct ledger *totals)
{
	struct walk walk = walk_from(vcpu, first);

	charge_victims(&walk, first, end, range, totals, 0);
}

static struct ledger *losses_between(const struct vcpu *vcpu, struct time_range range)
{
	struct ledger *totals = ledger_new();
	size_t first, end;

	exits_around(vcpu, range, &first, &end);

	const size_t inner = first / CHAPTER_EXITS + 1,
		     inner_end = (MAX(end, 1) - 1) / CHAPTER_EXITS;

	if (!vcpu->victim_index || inner >= inner_end) {
		losses_add(vcpu, first, end, range, totals);
		return totals;
	}
	losses_add(vcpu, first, inner * CHAPTER_EXITS, range, totals);
	ptr_array_for_each(const struct ledger, victims, vcpu->victim_index)
		ledger_collect(victims, (int64_t)inner, (int64_t)inner_end - 1, totals);
	losses_add(vcpu, inner_end * CHAPTER_EXITS, end, range, totals);
	return totals;
}

static int compare_victims(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return a->lost_ns != b->lost_ns ? COMPARE(b->lost_ns, a->lost_ns) : COMPARE(a->pid, b->pid);
}

GArray *victims_between(const GPtrArray *vcpus, struct time_range range)
{
	GArray *victims = g_array_new(FALSE, TRUE, sizeof(struct victim));
	struct interner *tasks = interner_new();

	ptr_array_for_each(const struct vcpu, vcpu, vcpus) {
		struct ledger *losses = losses_between(vcpu, range);

		for (uint32_t row = 0; row < ledger_n_rows(losses); row++) {
			const struct key key = ledger_key(losses, row);
			const uint32_t place = interner_number(
				tasks, (struct key){{key.words[0], (uintptr_t)vcpu->guest}});
			struct victim *victim =
				&g_array_index(g_array_set_size(victims, interner_size(tasks)),
					       struct victim, place);

			victim->vcpu = vcpu;
			victim->pid = (int32_t)key.words[0];
			*(key.words[1] ? &victim->steal_ns : &victim->lost_ns) +=
				ledger_total(losses, row);
		}
		ledger_free(losses);
	}
	interner_free(tasks);
	g_array_sort(victims, compare_victims);
	return victims;
}
