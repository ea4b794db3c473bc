// SPDX-License-Identifier: LGPL-2.1-or-later
/* The indexes make queries faster, and change no answer. */
#include <inttypes.h>

#include "base/array.h"
#include "session/vcpus.h"
#include "support/generated.h"
#include "vm/stalls.h"

#define N_RANGES 150

static void describe_vcpu(GString *text, const struct vcpu *vcpu, struct time_range range)
{
	const struct state_times times = vm_thread_times(vcpu->thread, range.from, range.to);
	struct blame blame = blame_between(vcpu, range);

	assert_int_equal(state_times_sum(&times, ~0U), range.to - range.from);
	assert_int_equal(state_times_sum(&times, STATES_STOLEN), blame_total(&blame));
	for (int state = 0; state < N_STATES; state++)
		g_string_append_printf(text, "%" PRId64 " ", times.ns[state]);
	g_string_append_printf(text, "no thief %" PRId64 " %" PRId64 " %" PRId64 "\n",
			       blame.throttled_ns, blame.wakeup_latency_ns, blame.unattributed_ns);
	array_for_each(const struct culprit, culprit, blame.culprits) {
		g_string_append_printf(text, "culprit %d %" PRId64 " %" PRId64 "\n", culprit->tid,
				       culprit->preempted_ns, culprit->waiting_ns);
		array_for_each(const struct task_time, task, culprit->guest_tasks)
			g_string_append_printf(text, "ran %d %" PRId64 "\n", task->pid, task->ns);
	}
	blame_clear(&blame);
}

static char *answers(const GPtrArray *vcpus, struct time_range range, size_t n_stalls)
{
	g_autoptr(GArray) stalls = stalls_longest(vcpus, range, n_stalls);
	g_autoptr(GArray) victims = victims_between(vcpus, range);
	GString *text = g_string_new(NULL);

	ptr_array_for_each(const struct vcpu, vcpu, vcpus)
		describe_vcpu(text, vcpu, range);
	array_for_each(const struct stall, stall, stalls)
		g_string_append_printf(text, "stall %" PRId64 " %" PRId64 " %d\n", stall->start,
				       stall->duration, stall->guest_pid);
	array_for_each(const struct victim, victim, victims)
		g_string_append_printf(text, "victim %s %d %" PRId64 " %" PRId64 "\n",
				       victim->vcpu->guest, victim->pid, victim->lost_ns,
				       victim->steal_ns);
	return g_string_free(text, FALSE);
}

/* Anywhere, also beyond the trace, or next to the start of a chapter. */
static int64_t random_time(const struct vm_thread *thread, struct time_range whole)
{
	const int64_t margin = (whole.to - whole.from) / 10, nudge = random_between(-1, 1);
	const size_t exit = random_between(0, (int64_t)thread->exits.n - 1);
	const size_t interval = random_between(CHAPTER_INTERVALS, (int64_t)thread->intervals.n - 1);

	switch (random_between(0, 2)) {
	case 0:
		return vm_exit_time(thread, exit - exit % CHAPTER_EXITS) + nudge;
	case 1:
		return thread->intervals.at[interval - interval % CHAPTER_INTERVALS].start + nudge;
	default:
		return random_between(whole.from - margin, whole.to + margin);
	}
}

static void compare_answers(const char *shape)
{
	struct generated generated = generated_open(shape);
	GPtrArray *vcpus = session_vcpus(generated.session, WANT_STATES | WANT_TIMELINES, NULL);
	const struct vm_thread *thread = ((struct vcpu *)vcpus->pdata[0])->thread;
	const struct time_range whole = session_range(generated.session);
	struct time_range ranges[N_RANGES];
	char *unindexed[N_RANGES];

	assert_true(thread->intervals.n > (size_t)5 * CHAPTER_INTERVALS);
	for (int i = 0; i < N_RANGES; i++) {
		const int64_t a = random_time(thread, whole), b = random_time(thread, whole);

		ranges[i] = (struct time_range){MIN(a, b), MAX(a, b)};
		unindexed[i] = answers(vcpus, ranges[i], 1 + i);
	}
	vcpus_index(vcpus);
	for (int i = 0; i < N_RANGES; i++) {
		g_autofree char *indexed = answers(vcpus, ranges[i], 1 + i);

		assert_string_equal(indexed, unindexed[i]);
		g_free(unindexed[i]);
	}
	g_ptr_array_unref(vcpus);
	generated_close(&generated);
}

TEST(indexed_answers_equal_unindexed_ones)
{
	compare_answers("--host-cpus=3 --seconds=1 --lost=4");
}

TEST(so_do_those_of_one_vcpu_in_several_parts)
{
	compare_answers("--host-cpus=2 --guests=1 --vcpus=1 --seconds=1 --lost=2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(indexed_answers_equal_unindexed_ones),
		cmocka_unit_test(so_do_those_of_one_vcpu_in_several_parts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
