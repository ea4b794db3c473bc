// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/checker.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "clock/check.h"

static const struct clock_gap always = {-CLOCK_TIME_LIMIT, CLOCK_TIME_LIMIT};
const struct verdicts no_verdicts = {.blind = {&always, 1}};

struct verdicts verdicts_of(const struct vm_thread *thread)
{
	return thread ? (struct verdicts){vm_thread_gaps(thread, INT64_MIN, INT64_MAX),
					  vm_thread_blind_spots(thread)}
		      : no_verdicts;
}

void verdicts_clear(struct verdicts *verdicts)
{
	g_free((void *)verdicts->gaps.at);
	if (verdicts->blind.at != &always)
		g_free((void *)verdicts->blind.at);
	*verdicts = (struct verdicts){0};
}

struct check verdicts_judge(const struct verdicts *verdicts, const int64_t *times, size_t n,
			    size_t stride)
{
	return (struct check){n - clock_count_outside(verdicts->blind, times, n, stride, NULL, 0),
			      clock_count_outside(verdicts->gaps, times, n, stride, NULL, 0)};
}

struct checker {
	struct machine *guest;
	int n_vcpus;
	atomic_bool objected;
	struct vcpu_checker {
		const struct vm_thread *thread;
		struct verdicts
			verdicts; /* with no gaps: each block has its own made, in the cache */
		atomic_uint_fast64_t checked;
	} vcpus[];
};

static struct check span_judge(const struct vcpu_checker *vcpu, const struct dat_event *events,
			       size_t n)
{
	struct verdicts verdicts = vcpu->verdicts;

	if (!n || !vcpu->thread)
		return verdicts_judge(&verdicts, &events->ts, n, sizeof(*events));
	verdicts.gaps = vm_thread_gaps(vcpu->thread, events->ts, events[n - 1].ts);

	const struct check check = verdicts_judge(&verdicts, &events->ts, n, sizeof(*events));

	g_free((void *)verdicts.gaps.at);
	return check;
}

static void inspect(void *context, const struct dat_run *run)
{
	struct checker *checker = context;
	struct vcpu_checker *vcpu = &checker->vcpus[run->cpu];

	if (run->source->clock != &checker->guest->clock)
		return;

	/* A mark has a time of our making, so judge only what lies between the marks. */
	for (size_t first = 0, end; first < run->n_events; first = end + 1) {
		for (end = run->n_marks ? first : run->n_events;
		     end < run->n_events && run->events[end].id != DAT_EVENT_LOST;)
			end++;

		const struct check check = span_judge(vcpu, run->events + first, end - first);

		vcpu->checked += check.checked;
		if (check.outside)
			checker->objected = true;
	}
}

static void vcpu_prepare(void *context, size_t vcpu)
{
	struct checker *checker = context;
	const struct machine *guest = checker->guest;
	const struct vm_thread *thread =
		vm_host_thread(guest->host->vms, machine_listed_thread(guest, (int)vcpu));

	checker->vcpus[vcpu].thread = thread;
	checker->vcpus[vcpu].verdicts =
		thread ? (struct verdicts){.blind = vm_thread_blind_spots(thread)} : no_verdicts;
}

struct checker *checker_begin(struct machine *guest, struct dat_merge *merge)
{
	const int n_vcpus = machine_n_vcpus(guest);
	struct checker *checker = g_malloc0(sizeof(*checker) + n_vcpus * sizeof(*checker->vcpus));

	checker->guest = guest;
	checker->n_vcpus = n_vcpus;
	parallel_for(n_vcpus, vcpu_prepare, NULL, checker);
	dat_merge_add_observer(merge,
			       &(struct dat_observer){.context = checker, .inspect = inspect});
	return checker;
}

bool checker_accepts_start(struct machine *guest)
{
	struct dat_merge *merge = machine_merge(guest);
	struct checker *checker = checker_begin(guest, merge);

	/* The first batch is only one block of each CPU. */
	for (int i = 0; i < 2; i++)
		dat_merge_next_unsorted(merge);
	checker_end(checker, false);
	dat_merge_free(merge);
	return guest->alignment.stage != ALIGNMENT_DISPUTED;
}

bool checker_has_objected(const struct checker *checker)
{
	return checker->objected;
}

static void settle(const struct checker *checker)
{
	struct alignment *alignment = &checker->guest->alignment;

	alignment->stage = ALIGNMENT_SETTLED;
	alignment->source = SOURCE_RECORDED;
	alignment->n_vcpus = checker->n_vcpus;
	alignment->vcpus = g_new(struct vcpu_alignment, checker->n_vcpus);
	for (int i = 0; i < checker->n_vcpus; i++) {
		const struct check check = {checker->vcpus[i].checked, 0};

		alignment->vcpus[i] =
			(struct vcpu_alignment){.tid = machine_listed_thread(checker->guest, i),
						.recorded = check,
						.applied = check};
	}
}

/* A clock can be so far off that it puts every event beyond the host's. */
static bool missed_the_host(const struct checker *checker)
{
	for (int i = 0; i < checker->n_vcpus; i++)
		if (checker->vcpus[i].checked)
			return false;
	return checker->guest->host->kvm_buffer;
}

void checker_end(struct checker *checker, bool whole)
{
	if (checker->objected || (whole && missed_the_host(checker)))
		checker->guest->alignment.stage = ALIGNMENT_DISPUTED;
	else if (whole)
		settle(checker);
	for (int i = 0; i < checker->n_vcpus; i++)
		verdicts_clear(&checker->vcpus[i].verdicts);
	g_free(checker);
}
