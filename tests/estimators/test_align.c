// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/align.h"
#include "simulation.h"

#ifndef N_SEEDS
#define N_SEEDS 4
#endif
#define MAX_ERROR 500

/* A host with two VMs. The guest's threads come last, in reverse. */
struct world {
	struct simulation *guest, *bystander;
	struct clock_gaps threads[2 * MAX_VCPUS];
	struct clock_events cpus[MAX_VCPUS];
	struct clock_sides sides;
};

static struct world *world_of(struct simulation *guest, struct simulation *bystander)
{
	struct world *world = g_new0(struct world, 1);
	struct clock_sides *sides = &world->sides;

	world->guest = guest;
	world->bystander = bystander;
	*sides = (struct clock_sides){world->threads, 0, world->cpus, guest->scenario.n_vcpus,
				      false};
	for (size_t i = 0; i < bystander->scenario.n_vcpus; i++)
		world->threads[sides->n_threads++] = bystander->vcpus[i].gaps;
	for (size_t i = sides->n_cpus; i--;) {
		world->threads[sides->n_threads++] = guest->vcpus[i].gaps;
		world->cpus[i] = guest->vcpus[i].events;
	}
	return world;
}

static struct world *world_new(struct scenario scenario)
{
	struct scenario other = scenario;

	other.seed += 1000000;
	return world_of(simulate(scenario), simulate(other));
}

static void world_free(struct world *world)
{
	simulation_free(world->guest);
	simulation_free(world->bystander);
	g_free(world);
}

typedef struct world World;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

static size_t thread_of(const struct world *world, size_t cpu)
{
	return world->sides.n_threads - 1 - cpu;
}

static void drop_own_threads(struct world *world)
{
	world->sides.n_threads -= world->sides.n_cpus;
}

static void change_unit(struct world *world, long double rate)
{
	for (size_t cpu = 0; cpu < world->sides.n_cpus; cpu++)
		for (size_t i = 0; i < world->cpus[cpu].n; i++)
			g_array_index(world->guest->events[cpu], int64_t, i) *= rate;
	world->sides.units_may_differ = true;
}

/* Keeps the host's gaps and the guest's events between two times after the start each. */
static void cut(struct world *world, int64_t host_from, int64_t host_to, int64_t guest_from,
		int64_t guest_to)
{
	const int64_t guest_start = START - world->guest->scenario.offset;

	for (size_t i = 0; i < world->sides.n_threads; i++)
		world->threads[i] =
			clock_gaps_within(world->threads[i], START + host_from, START + host_to);
	for (size_t i = 0; i < world->sides.n_cpus; i++)
		world->cpus[i] = clock_events_within(world->cpus[i], guest_start + guest_from,
						     guest_start + guest_to);
}

/* The prior alone must be the clock, to `max_error`. Clears the alignment. */
static struct score assert_aligned(const struct world *world, struct clock_alignment *alignment,
				   int64_t max_error)
{
	const struct clock_shift shift = {true, &alignment->prior, 1};

	assert_int_equal(alignment->status, CLOCK_ALIGN_OK);
	for (size_t cpu = 0; cpu < world->sides.n_cpus; cpu++)
		assert_int_equal(alignment->threads[cpu], thread_of(world, cpu));

	const struct score score = score_scaled(world->guest, alignment->rate, &shift);

	assert_near(score.worst_error, 0, max_error);
	clock_alignment_clear(alignment);
	return score;
}

static void assert_found_blind(const struct world *world, int64_t max_error)
{
	struct clock_alignment alignment;

	clock_align_blind(&world->sides, &alignment);
	assert_aligned(world, &alignment, max_error);
}

static enum clock_align_status blind_refusal(const struct world *world)
{
	struct clock_alignment alignment;

	clock_align_blind(&world->sides, &alignment);
	assert_int_not_equal(alignment.status, CLOCK_ALIGN_OK);
	assert_null(alignment.threads);
	return alignment.status;
}

TEST(finds_the_clock_and_the_threads_among_another_vms)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		struct scenario scenario = usual_scenario(seed);

		scenario.n_vcpus = 1 + seed % MAX_VCPUS;
		scenario.drift_ppm = seed % 2 ? 200 : -200;
		scenario.tick = seed % 3 ? 0 : MS;

		g_autoptr(World) world = world_new(scenario);

		assert_found_blind(world, MAX_ERROR);
		drop_own_threads(world);
		blind_refusal(world);
	}
}

TEST(finds_a_short_overlap_at_either_end)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		struct scenario scenario = usual_scenario(seed);

		scenario.length = 6 * SECOND;
		scenario.wander = 0;

		g_autoptr(World) world = world_new(scenario);

		if (seed % 2)
			cut(world, 0, 3100 * MS, 2900 * MS, scenario.length);
		else
			cut(world, 2900 * MS, scenario.length, 0, 3100 * MS);
		/* Most of the error comes from carrying the drift on for three seconds. */
		assert_found_blind(world, 10 * US);
	}
}

TEST(finds_the_rate_where_units_differ)
{
	static const double rates[] = {2.445406, 1 / 4.9, 1.01, 1};

	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		g_autoptr(World) world = world_new(usual_scenario(seed));

		change_unit(world, rates[seed % G_N_ELEMENTS(rates)]);
		assert_found_blind(world, MAX_ERROR);
	}
}

TEST(finds_a_guest_that_was_paused)
{
	struct scenario scenario = usual_scenario(1);

	scenario.length = 4 * SECOND;
	scenario.jumps[0] = (struct jump){SECOND, 2 * SECOND, 2 * SECOND - MS};
	scenario.n_vcpus = 1;

	g_autoptr(World) world = world_new(scenario);

	assert_found_blind(world, MAX_ERROR);
}

TEST(refuses_parts_that_do_not_overlap)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		g_autoptr(World) world = world_new(usual_scenario(seed));

		cut(world, 0, 490 * MS, 510 * MS, SECOND);
		assert_int_equal(blind_refusal(world), CLOCK_ALIGN_NO_FIT);
		cut(world, 0, MS / 10, 0, SECOND);
		assert_int_equal(blind_refusal(world), CLOCK_ALIGN_TOO_FEW);
	}
}

TEST(refuses_what_fits_in_several_ways)
{
	struct scenario periodic = usual_scenario(1);

	periodic.length = 200 * MS;
	periodic.tick = MS;
	periodic.is_exact = true;

	g_autoptr(World) ticking = world_new(periodic);
	g_autoptr(World) twins = world_of(simulate(usual_scenario(2)), simulate(usual_scenario(2)));
	struct clock_alignment alignment;

	assert_int_equal(blind_refusal(ticking), CLOCK_ALIGN_WEAK);
	assert_int_equal(blind_refusal(twins), CLOCK_ALIGN_AMBIGUOUS);
	clock_align_near(&twins->sides, &twins->guest->vcpus[0].prior, &alignment);
	assert_int_equal(alignment.status, CLOCK_ALIGN_AMBIGUOUS);
}

TEST(leaves_a_cpu_unmapped_if_its_thread_is_missing)
{
	g_autoptr(World) world = world_new(usual_scenario(3));
	struct clock_alignment alignment;

	world->threads[thread_of(world, 0)].n = 0;
	clock_align_blind(&world->sides, &alignment);
	assert_int_equal(alignment.status, CLOCK_ALIGN_OK);
	assert_int_equal(alignment.threads[0], CLOCK_UNMAPPED);
	assert_int_equal(alignment.threads[1], thread_of(world, 1));
	clock_alignment_clear(&alignment);
}

TEST(finds_the_threads_near_a_prior)
{
	g_autoptr(World) world = world_new(usual_scenario(4));
	const struct clock_table *prior = &world->guest->vcpus[0].prior;
	struct clock_alignment alignment;

	clock_align_near(&world->sides, prior, &alignment);
	assert_aligned(world, &alignment, MAX_ERROR);
	drop_own_threads(world);
	clock_align_near(&world->sides, prior, &alignment);
	assert_int_equal(alignment.status, CLOCK_ALIGN_NO_FIT);
}

/*
 * Marks each gap and the event after it. Each side misses some; keys come in twos, and one in ten
 * is a constant. With `salt`, the guest's keys are those of other gaps.
 */
static void align_marks(const struct world *world, uint64_t salt, struct clock_alignment *alignment)
{
	g_autoptr(GArray) host = g_array_new(FALSE, FALSE, sizeof(struct clock_mark));
	g_autoptr(GArray) guest = g_array_new(FALSE, FALSE, sizeof(struct clock_mark));
	GRand *random = world->guest->random;

	for (size_t cpu = 0; cpu < world->sides.n_cpus; cpu++) {
		const struct clock_vcpu *vcpu = &world->guest->vcpus[cpu];
		const int64_t *truths = (const int64_t *)world->guest->truths[cpu]->data;

		for (size_t i = 0, event = 0; i < vcpu->gaps.n; i++) {
			const uint64_t key = i % 10 ? (i / 2 << 8) + cpu : 0;
			const struct clock_mark exit = {vcpu->gaps.at[i].exit + 100, key,
							thread_of(world, cpu)};

			while (truths[event] < exit.time)
				event++;

			const struct clock_mark write = {vcpu->events.at[event], key ^ salt, cpu};

			if (g_rand_int_range(random, 0, 50))
				g_array_append_val(host, exit);
			if (g_rand_int_range(random, 0, 50))
				g_array_append_val(guest, write);
		}
	}
	clock_align_marks(&world->sides, (struct clock_marks){(void *)host->data, host->len},
			  (struct clock_marks){(void *)guest->data, guest->len}, alignment);
}

TEST(aligns_a_guest_that_never_halts_by_its_marks)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		struct scenario scenario = usual_scenario(seed);
		struct clock_alignment alignment;

		scenario.never_halts = true;
		scenario.exit_cost = US / 2;
		scenario.length = 2 * SECOND;

		g_autoptr(World) world = world_new(scenario);

		if (seed % 2)
			change_unit(world, 2.445406);
		align_marks(world, 0, &alignment);
		assert_int_equal(assert_aligned(world, &alignment, MAX_ERROR).n_outside, 0);
		align_marks(world, 0x1ff00, &alignment);
		assert_int_equal(alignment.status, CLOCK_ALIGN_NO_FIT);
	}
}

TEST(survives_any_input)
{
	for (uint32_t seed = 0; seed < 50 * N_SEEDS; seed++) {
		g_autoptr(World) world =
			world_of(simulate_nonsense(seed), simulate_nonsense(~seed));
		const struct clock_vcpu *vcpu = &world->guest->vcpus[0];
		const size_t n = MIN(vcpu->gaps.n, vcpu->events.n);
		g_autofree struct clock_mark *host = g_new(struct clock_mark, n);
		g_autofree struct clock_mark *guest = g_new(struct clock_mark, n);
		struct clock_alignment results[3];

		for (size_t i = 0; i < n; i++) {
			host[i] =
				(struct clock_mark){vcpu->gaps.at[i].exit, i, thread_of(world, 0)};
			guest[i] = (struct clock_mark){vcpu->events.at[i], i, 0};
		}
		world->sides.units_may_differ = !(seed % 5);
		clock_align_blind(&world->sides, &results[0]);
		clock_align_near(&world->sides, &vcpu->prior, &results[1]);
		clock_align_marks(&world->sides, (struct clock_marks){host, n},
				  (struct clock_marks){guest, n}, &results[2]);
		for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
			assert_int_equal(results[i].status == CLOCK_ALIGN_OK,
					 results[i].prior.n_samples > 0);
			assert_rises(&(struct clock_shift){true, &results[i].prior, 1});
			clock_alignment_clear(&results[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_the_clock_and_the_threads_among_another_vms),
		cmocka_unit_test(finds_a_short_overlap_at_either_end),
		cmocka_unit_test(finds_the_rate_where_units_differ),
		cmocka_unit_test(finds_a_guest_that_was_paused),
		cmocka_unit_test(refuses_parts_that_do_not_overlap),
		cmocka_unit_test(refuses_what_fits_in_several_ways),
		cmocka_unit_test(leaves_a_cpu_unmapped_if_its_thread_is_missing),
		cmocka_unit_test(finds_the_threads_near_a_prior),
		cmocka_unit_test(aligns_a_guest_that_never_halts_by_its_marks),
		cmocka_unit_test(survives_any_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
