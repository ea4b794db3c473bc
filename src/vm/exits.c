// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each vCPU's exits are filed by group and by a narrow bucket of handling time. The counts of the
 * buckets in a range then tell which one holds a percentile, and only that one is looked into.
 */
#include "vm/exits.h"

#include <pthread.h>

#include "base/array.h"
#include "base/parallel.h"
#include "clock/select.h"

#define FINE_BITS 3

enum bucket {
	N_TIMED_BUCKETS = HISTOGRAM_BUCKETS << FINE_BITS,
	BUCKET_UNTIMED = N_TIMED_BUCKETS,
	/* These two hold amounts of exits that are counted elsewhere. */
	BUCKET_ASLEEP,
	BUCKET_STOLEN,
};

struct exit_index {
	GArray *parts; /* struct vcpu_part */
	unsigned grouping;
	struct ledger **ledgers; /* by part; keys are label, guest pid, bucket */
	pthread_mutex_t labels_lock;
	struct interner *labels; /* keys are the interned reason, detail and function */
};

static unsigned bucket_of(uint64_t ns)
{
	const unsigned octave = 63 - __builtin_clzll(ns | 1);

	return octave << FINE_BITS | (ns << (63 - octave) << 1 >> (64 - FINE_BITS));
}

struct key exit_label(const struct vcpu *vcpu, uint32_t site_number, unsigned grouping)
{
	const struct exit_site site = vm_host_site(vcpu->host, site_number);
	g_autofree char *reason = kvm_reason_name(vcpu->host->events, &site);
	g_autofree char *detail = grouping & BY_DETAIL ? kvm_detail_name(&site) : NULL;
	const char *function = grouping & BY_FUNCTION ? vcpu_guest_function(vcpu, site.pc) : NULL;

	return (struct key){{(uintptr_t)g_intern_string(reason), (uintptr_t)g_intern_string(detail),
			     (uintptr_t)g_intern_string(function)}};
}

/* The lock is around the interning too, whose own ThreadSanitizer cannot see. */
static uint32_t label_new(struct exit_index *index, const struct vcpu *vcpu, uint32_t site_number)
{
	pthread_mutex_lock(&index->labels_lock);

	const uint32_t label =
		interner_number(index->labels, exit_label(vcpu, site_number, index->grouping));

	pthread_mutex_unlock(&index->labels_lock);
	return label;
}

static void exit_file(const struct vm_thread *thread, size_t exit, unsigned known_states,
		      struct key key, struct ledger *ledger)
{
	const struct vm_exit *record = &thread->exits.at[exit];
	const int64_t time = vm_exit_time(thread, exit);
	const bool timed = exit_is_timed(record, known_states);
	int64_t all = 0, asleep = 0, stolen = 0;

	for (const struct interval *interval = &thread->intervals.at[record->interval];
	     timed && interval->state > STATE_GUEST; interval++) {
		const int64_t ns = interval[1].start - interval->start;

		all += ns;
		asleep +=
			state_in(interval->state, STATE_BIT(STATE_IDLE) | STATE_BIT(STATE_BLOCKED))
				? ns
				: 0;
		stolen += state_in(interval->state, STATES_STOLEN) ? ns : 0;
	}
	key.words[2] = timed ? bucket_of(all - asleep - stolen) : BUCKET_UNTIMED;
	ledger_append(ledger, key, time, all - asleep - stolen);
	key.words[2] = BUCKET_ASLEEP;
	if (asleep)
		ledger_append(ledger, key, time, asleep);
	key.words[2] = BUCKET_STOLEN;
	if (stolen)
		ledger_append(ledger, key, time, stolen);
}

static void part_file(void *context, size_t place)
{
	struct exit_index *index = context;
	const struct vcpu_part *part = &g_array_index(index->parts, struct vcpu_part, place);
	const struct vcpu *vcpu = part->vcpu;
	const struct vm_thread *thread = vcpu->thread;
	const struct timeline *tasks = index->grouping & BY_TASK ? vcpu->tasks : NULL;
	const unsigned known_states = vm_host_known_states(vcpu->host);
	g_autofree uint32_t *labels = g_new0(uint32_t, interner_size(vcpu->host->sites)); /* + 1 */
	size_t run = tasks && part->first
			     ? timeline_run_at(tasks, vm_exit_time(thread, part->first))
			     : 0;

	index->ledgers[place] = ledger_new();
	for (size_t exit = part->first; exit < part->end; exit++) {
		const uint32_t site = thread->exits.at[exit].site;

		if (G_UNLIKELY(!labels[site]))
			labels[site] = label_new(index, vcpu, site) + 1;
		while (tasks && timeline_run_end(tasks, run) <= vm_exit_time(thread, exit))
			run++;
		exit_file(thread, exit, known_states,
			  (struct key){{labels[site] - 1,
					tasks ? tasks->runs.at[run].pid : TASK_UNKNOWN}},
			  index->ledgers[place]);
	}
}

struct exit_index *exit_index_new(const GPtrArray *vcpus, unsigned grouping)
{
	struct exit_index *index = g_new0(struct exit_index, 1);

	index->parts = vcpus_split(vcpus);
	index->grouping = grouping;
	index->ledgers = g_new0(struct ledger *, index->parts->len);
	index->labels = interner_new();
	pthread_mutex_init(&index->labels_lock, NULL);
	parallel_for(index->parts->len, part_file, NULL, index);
	return index;
}

void exit_index_free(struct exit_index *index)
{
	if (!index)
		return;
	for (guint i = 0; i < index->parts->len; i++)
		ledger_free(index->ledgers[i]);
	g_free(index->ledgers);
	g_array_unref(index->parts);
	interner_free(index->labels);
	pthread_mutex_destroy(&index->labels_lock);
	g_free(index);
}

/* The timed exits of one group, part and bucket that lie in the range. */
struct share {
	uint32_t group, bucket;
	struct ledger_range exits;
};

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->bucket, b->bucket);
}

/* The handling time of that rank, from 0, among a group's shares, which are sorted by bucket. */
static int64_t time_of_rank(const struct share *shares, const struct share *end, uint64_t rank,
			    GArray *scratch)
{
	for (const struct share *next = shares;; shares = next) {
		uint64_t n = 0;

		for (; next < end && next->bucket == shares->bucket; next++)
			n += next->exits.end - next->exits.begin;
		if (rank >= n) {
			rank -= n;
			continue;
		}

		double *times = (double *)g_array_set_size(scratch, n)->data, *time = times;

		for (const struct share *share = shares; share < next; share++)
			for (const struct ledger_entry *exit = share->exits.begin;
			     exit < share->exits.end; exit++)
				*time++ = (double)ledger_entry_amount(exit);
		return (int64_t)clock_select(times, n, rank);
	}
}

/* By nearest rank: the smallest time that at least that share of the exits do not exceed. */
static uint64_t percentile_rank(uint64_t n, unsigned percent)
{
	return (n * percent + 99) / 100 - 1;
}

static void groups_rank(GArray *groups, GArray *shares)
{
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(double));

	g_array_sort(shares, compare_shares);
	for (guint first = 0, last = 0; first < shares->len; first = last) {
		const struct share *all = (const struct share *)shares->data;
		struct exit_group *group =
			&g_array_index(groups, struct exit_group, all[first].group);

		while (last < shares->len && all[last].group == all[first].group)
			last++;
		group->p50_ns = time_of_rank(all + first, all + last,
					     percentile_rank(group->n_timed, 50), scratch);
		group->p99_ns = time_of_rank(all + first, all + last,
					     percentile_rank(group->n_timed, 99), scratch);
		group->max_ns = time_of_rank(all + first, all + last, group->n_timed - 1, scratch);
	}
}

static uint32_t group_find(const struct exit_index *index, const struct vcpu *vcpu, struct key key,
			   struct interner *known, GArray *groups)
{
	const void *owner = index->grouping & BY_VCPU ? (const void *)vcpu : vcpu->guest;
	const uint32_t number = interner_number(
		known, (struct key){{key.words[0], key.words[1], (uintptr_t)owner}});

	if (number == groups->len) {
		const struct key label = interner_key(index->labels, key.words[0]);
		const struct exit_group group = {
			.vcpu = vcpu,
			.reason = GSIZE_TO_POINTER(label.words[0]),
			.detail = GSIZE_TO_POINTER(label.words[1]),
			.function = GSIZE_TO_POINTER(label.words[2]),
			.guest_pid = (int32_t)key.words[1],
		};

		g_array_append_val(groups, group);
	}
	return number;
}

static void group_add(struct exit_group *group, const struct share *share)
{
	const uint64_t n = share->exits.end - share->exits.begin;
	const int64_t sum = ledger_range_sum(share->exits);

	if (share->bucket == BUCKET_ASLEEP) {
		group->asleep_ns += sum;
	} else if (share->bucket == BUCKET_STOLEN) {
		group->stolen_ns += sum;
	} else if (share->bucket == BUCKET_UNTIMED) {
		group->count += n;
	} else {
		group->count += n;
		group->n_timed += n;
		group->total_ns += sum;
		group->histogram[share->bucket >> FINE_BITS] += n;
	}
}

static int compare_groups(const void *left, const void *right, void *by_vcpu)
{
	const struct exit_group *a = left, *b = right;
	int order = strverscmp(a->vcpu->guest, b->vcpu->guest);

	if (!order && by_vcpu)
		order = COMPARE(a->vcpu->number, b->vcpu->number);
	if (!order)
		order = COMPARE(b->total_ns, a->total_ns);
	return order ? order : COMPARE(b->count, a->count);
}

GArray *exit_groups_between(const struct exit_index *index, struct time_range range)
{
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct exit_group));
	g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct share));
	struct interner *known = interner_new();

	for (guint i = 0; i < index->parts->len; i++)
		for (uint32_t row = 0; row < ledger_n_rows(index->ledgers[i]); row++) {
			const struct key key = ledger_key(index->ledgers[i], row);
			struct share share = {
				0, key.words[2],
				ledger_between(index->ledgers[i], row, range.from, range.to)};

			if (share.exits.begin == share.exits.end)
				continue;
			share.group = group_find(
				index, g_array_index(index->parts, struct vcpu_part, i).vcpu, key,
				known, groups);
			group_add(&g_array_index(groups, struct exit_group, share.group), &share);
			if (share.bucket < N_TIMED_BUCKETS)
				g_array_append_val(shares, share);
		}
	interner_free(known);
	groups_rank(groups, shares);
	g_array_sort_with_data(groups, compare_groups, GUINT_TO_POINTER(index->grouping & BY_VCPU));
	return groups;
}
