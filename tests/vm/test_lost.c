// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where the host lost events, a state or a holder is either unknown or true. */
#include <inttypes.h>

#include "base/array.h"
#include "session/vcpus.h"
#include "support/generated.h"

struct true_interval {
	char guest[16], state[16];
	int vcpu, cpu, holder;
	struct time_range range;
};

static bool interval_read(FILE *table, struct true_interval *row)
{
	// NOLINTNEXTLINE(cert-err34-c)
	return fscanf(table, "%15s %d %" SCNd64 " %" SCNd64 " %15s %d %d", row->guest, &row->vcpu,
		      &row->range.from, &row->range.to, row->state, &row->cpu, &row->holder) == 7;
}

/* Returns how much of the interval is known. */
static int64_t assert_agrees(const struct vcpu *vcpu, const struct true_interval *truth)
{
	const struct vm_thread *thread = vcpu->thread;
	int64_t known = 0;

	for (size_t i = vm_thread_interval_at(thread, truth->range.from);
	     i < thread->intervals.n && thread->intervals.at[i].start < truth->range.to; i++) {
		const struct interval *interval = &thread->intervals.at[i];
		const int64_t ns =
			range_overlap(truth->range, interval->start, vm_interval_end(thread, i));

		if (!ns || interval->state == STATE_UNKNOWN)
			continue;
		if (strcmp(vm_state_name(interval->state), truth->state) != 0)
			fail_msg("thread %d is %s from %" PRId64 ", but was %s from %" PRId64,
				 thread->tid, vm_state_name(interval->state), interval->start,
				 truth->state, truth->range.from);
		if (state_in(interval->state, STATES_ON_CPU))
			assert_int_equal(interval->place, truth->cpu);
		if (state_in(interval->state, STATES_STOLEN) &&
		    vm_host_holder(vcpu->host, interval).tid != HOLDER_UNKNOWN)
			assert_int_equal(vm_host_holder(vcpu->host, interval).tid, truth->holder);
		known += ns;
	}
	return known;
}

static void check_session(const char *options)
{
	struct generated generated = generated_open(options);
	GPtrArray *vcpus = session_vcpus(generated.session, WANT_STATES | WANT_TIMELINES, NULL);
	FILE *table = generated_table(&generated, "truth-states.tsv");
	struct true_interval truth;
	int64_t known = 0, all = 0;

	while (interval_read(table, &truth)) {
		ptr_array_for_each(const struct vcpu, vcpu, vcpus)
			if (vcpu->number == truth.vcpu && !strcmp(vcpu->guest, truth.guest))
				known += assert_agrees(vcpu, &truth);
		all += truth.range.to - truth.range.from;
	}
	/* Calling everything unknown would contradict nothing either. */
	assert_in_range(known, all / 2, all - 1);
	fclose(table);
	g_ptr_array_unref(vcpus);
	generated_close(&generated);
}

static void check_seeds(const char *options)
{
	for (int seed = 1; seed <= 6; seed++) {
		g_autofree char *all = g_strdup_printf(
			"--seconds=0.3 --lost=20 --seed=%d --host-cpus=%d %s", seed, seed, options);

		check_session(all);
	}
}

TEST(in_one_buffer)
{
	check_seeds("");
}

TEST(in_either_of_two_buffers)
{
	check_seeds("--instance");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(in_one_buffer),
		cmocka_unit_test(in_either_of_two_buffers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
