// SPDX-License-Identifier: LGPL-2.1-or-later
#include "simulation.h"

#ifndef N_SEEDS
#define N_SEEDS 5
#endif
#define MAX_ERROR 200

/* Returns how many points are not claimed. */
static size_t assert_band_holds(const struct scenario *scenario, const struct clock_fit *fit)
{
	size_t n_unclaimed = 0;

	for (size_t vcpu = 0; vcpu < fit->n_bands; vcpu++) {
		const struct clock_band *band = &fit->bands[vcpu];

		assert_true(band->n_points > 1);
		for (size_t i = 1; i < band->n_points; i++) {
			const struct clock_band_point *a = &band->points[i - 1], *b = a + 1;
			const int64_t truth =
				true_offset(scenario, vcpu, (a->host_time + b->host_time) / 2);

			assert_true(a->host_time < b->host_time);
			n_unclaimed += !a->claimed;
			if (a->claimed && b->claimed)
				assert_true(a->low + b->low <= 2 * truth &&
					    2 * truth <= a->high + b->high);
		}
	}
	return n_unclaimed;
}

static struct clock_fit refine(const struct simulation *simulation)
{
	struct clock_fit fit;

	clock_refine(simulation->vcpus, simulation->scenario.n_vcpus, &fit);
	return fit;
}

/* Returns the fit's figures, without its tables. */
static struct clock_fit assert_refines(const struct simulation *simulation, int64_t max_error)
{
	struct clock_fit fit = refine(simulation);
	const struct clock_fit figures = fit;

	assert_int_equal(fit.status, CLOCK_FIT_VERIFIED);

	const struct score score = score_shift(simulation, &fit.shift);

	assert_int_equal(score.n_outside, 0);
	assert_near(score.worst_error, 0, max_error);
	assert_in_range(assert_band_holds(&simulation->scenario, &fit), fit.n_steps,
			2 * fit.n_steps);
	assert_true(simulation->scenario.wander > 2 * US ||
		    fit.shift.tables[0].n_samples < fit.bands[0].n_points / 4);
	clock_fit_clear(&fit);
	return figures;
}

static void assert_refused(const struct simulation *simulation, enum clock_fit_status status)
{
	const struct clock_fit fit = refine(simulation);

	assert_int_equal(fit.status, status);
	assert_int_equal(fit.shift.n_tables + fit.n_bands, 0);
}

TEST(follows_drift_and_wander_despite_bad_samples)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		struct scenario scenario = usual_scenario(seed);

		scenario.length = (1 + seed % 5) * SECOND;
		scenario.drift_ppm = 150 * (seed % 5 - 2.0);

		g_autoptr(Simulation) simulation = simulate(scenario);
		const struct clock_fit fit = assert_refines(simulation, MAX_ERROR);

		assert_int_equal(fit.n_bands, 1);
		assert_int_equal(fit.n_steps, 0);
		assert_near(fit.drift_ppm, scenario.drift_ppm, 2.5);
		assert_in_range(fit.uncertainty, scenario.latency, 3 * US);
	}
}

TEST(follows_a_rate_that_swings_by_a_hundred_ppm)
{
	struct scenario scenario = usual_scenario(1);

	scenario.length = 5 * SECOND;
	scenario.wander = 80 * US;

	g_autoptr(Simulation) simulation = simulate(scenario);

	assert_refines(simulation, US);
}

TEST(starts_from_one_sample_that_is_far_off)
{
	g_autoptr(Simulation) simulation = simulate(usual_scenario(2));

	simulation->vcpus[0].prior.n_samples = 0;
	simulation->vcpus[1].prior.n_samples = 1;
	simulation->vcpus[1].prior.samples->offset = simulation->scenario.offset - 9 * MS;
	assert_refines(simulation, MAX_ERROR);
}

/* From the host's end, such a sample points back at gaps that fit. It once did so for hours. */
TEST(ends_where_the_guest_outlasts_the_host_and_a_sample_is_early)
{
	for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
		g_autoptr(Simulation) simulation = simulate(usual_scenario(seed));

		for (size_t i = 0; i < simulation->scenario.n_vcpus; i++) {
			struct clock_vcpu *vcpu = &simulation->vcpus[i];

			vcpu->gaps = clock_gaps_within(vcpu->gaps, START, START + 900 * MS);
			vcpu->prior.n_samples = 1;
			vcpu->prior.samples->offset = simulation->scenario.offset - 9 * MS;
		}
		assert_refines(simulation, US);
	}
}

TEST(survives_steps)
{
	static const struct jump jumps[] = {
		{.pause = 50 * US, .jump = 50 * US},
		{.pause = 500 * US, .jump = 500 * US},
		{.jump = -50 * US},
		{.jump = -500 * US},
		{.pause = 3 * SECOND, .jump = 3 * SECOND - MS},
		{.jump = -7 * SECOND},
	};

	for (uint32_t seed = 0; seed < N_SEEDS * G_N_ELEMENTS(jumps); seed++) {
		struct scenario scenario = usual_scenario(seed);

		scenario.jumps[0] = scenario.jumps[1] = jumps[seed % G_N_ELEMENTS(jumps)];
		scenario.jumps[0].time = 330 * MS;
		scenario.jumps[1].time = 750 * MS + scenario.jumps[0].pause;
		scenario.length = 1100 * MS + 2 * scenario.jumps[0].pause;

		g_autoptr(Simulation) simulation = simulate(scenario);
		/* Where a few events fit on either side of a small step, nothing tells which is
		 * right. */
		const int64_t jump = ABS(scenario.jumps[0].jump);
		const struct clock_fit fit =
			assert_refines(simulation, US + (jump < MS ? jump : 0));

		assert_int_equal(fit.n_steps, 2);
		assert_int_equal(fit.n_bands, 1);
		assert_near(fit.drift_ppm, scenario.drift_ppm, 3);
	}
}

TEST(takes_one_wrong_gap_for_no_step)
{
	g_autoptr(Simulation) simulation = simulate(usual_scenario(3));
	struct clock_gap *gap = &g_array_index(simulation->gaps[0], struct clock_gap, 2000);

	gap->entry = gap[20].entry;
	g_array_remove_range(simulation->gaps[0], 2001, 20);
	simulation->vcpus[0].gaps.n -= 20;

	struct clock_fit fit = refine(simulation);

	assert_int_equal(fit.status, CLOCK_FIT_VERIFIED);
	assert_int_equal(fit.n_steps, 0);
	assert_near(score_shift(simulation, &fit.shift).worst_error, 0, MAX_ERROR);
	clock_fit_clear(&fit);
}

TEST(gives_vcpus_that_disagree_their_own_clocks)
{
	for (int64_t skew = 3 * US; skew < 100 * SECOND; skew *= 100) {
		struct scenario scenario = usual_scenario(4);

		scenario.skew = skew;

		g_autoptr(Simulation) simulation = simulate(scenario);

		assert_int_equal(assert_refines(simulation, 2 * MAX_ERROR).n_bands, 2);
	}
}

TEST(reaches_beyond_the_hosts_recording)
{
	g_autoptr(Simulation) simulation = simulate(usual_scenario(5));

	for (size_t i = 0; i < simulation->scenario.n_vcpus; i++)
		simulation->vcpus[i].gaps = clock_gaps_within(simulation->vcpus[i].gaps,
							      START + 300 * MS, START + 700 * MS);
	assert_refines(simulation, US / 2);
}

TEST(closes_in_on_a_guest_that_never_halts)
{
	struct scenario scenario = usual_scenario(6);

	scenario.never_halts = true;
	scenario.exit_cost = 5 * US;
	scenario.length = 3 * SECOND;

	g_autoptr(Simulation) simulation = simulate(scenario);

	assert_refines(simulation, US);
}

TEST(refuses_what_it_cannot_verify)
{
	struct scenario periodic = usual_scenario(7);

	periodic.tick = MS;
	periodic.is_exact = true;

	g_autoptr(Simulation) ticking = simulate(periodic);
	g_autoptr(Simulation) simulation = simulate(usual_scenario(8));
	g_autoptr(Simulation) other = simulate(usual_scenario(9));

	assert_refused(ticking, CLOCK_FIT_WEAK);
	for (size_t i = 0; i < simulation->scenario.n_vcpus; i++)
		simulation->vcpus[i].gaps = other->vcpus[i].gaps;
	assert_refused(simulation, CLOCK_FIT_CONFLICT);
	for (size_t i = 0; i < other->scenario.n_vcpus; i++) {
		other->vcpus[i].prior.n_samples = 1;
		other->vcpus[i].prior.samples->offset += 5 * SECOND;
	}
	assert_refused(other, CLOCK_FIT_NO_OVERLAP);
}

TEST(bounds_a_clock_that_is_kept)
{
	const struct scenario scenario = usual_scenario(10);
	g_autoptr(Simulation) simulation = simulate(scenario);
	struct clock_sample samples[2];
	struct clock_fit fit;

	for (int i = 0; i < 2; i++) {
		const int64_t offset = true_offset(&scenario, 0, START + i * SECOND);

		samples[i] =
			(struct clock_sample){START + i * SECOND - offset, offset + 10 * US, 1, 0};
		simulation->vcpus[i].prior = (struct clock_table){samples, 2};
	}
	clock_bound(simulation->vcpus, 2, &fit);
	assert_int_equal(fit.status, CLOCK_FIT_VERIFIED);
	assert_int_equal(fit.shift.n_tables, 0);
	assert_int_equal(assert_band_holds(&scenario, &fit), 0);
	assert_in_range(fit.uncertainty, 10 * US, 13 * US);
	assert_near(fit.drift_ppm, (samples[1].offset - samples[0].offset) / 1e3, 0.01);
	clock_fit_clear(&fit);
}

TEST(gives_a_rising_map_or_none_for_any_input)
{
	size_t n_verified = 0;

	for (uint32_t seed = 0; seed < 400 * N_SEEDS; seed++) {
		g_autoptr(Simulation) simulation = simulate_nonsense(seed);
		struct clock_fit fit = refine(simulation);

		assert_rises(&fit.shift);
		assert_true(isfinite(fit.drift_ppm));
		n_verified += fit.status == CLOCK_FIT_VERIFIED;
		clock_fit_clear(&fit);
	}
	assert_true(n_verified > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_drift_and_wander_despite_bad_samples),
		cmocka_unit_test(follows_a_rate_that_swings_by_a_hundred_ppm),
		cmocka_unit_test(starts_from_one_sample_that_is_far_off),
		cmocka_unit_test(ends_where_the_guest_outlasts_the_host_and_a_sample_is_early),
		cmocka_unit_test(survives_steps),
		cmocka_unit_test(takes_one_wrong_gap_for_no_step),
		cmocka_unit_test(gives_vcpus_that_disagree_their_own_clocks),
		cmocka_unit_test(reaches_beyond_the_hosts_recording),
		cmocka_unit_test(closes_in_on_a_guest_that_never_halts),
		cmocka_unit_test(refuses_what_it_cannot_verify),
		cmocka_unit_test(bounds_a_clock_that_is_kept),
		cmocka_unit_test(gives_a_rising_map_or_none_for_any_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
