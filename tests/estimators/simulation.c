// SPDX-License-Identifier: LGPL-2.1-or-later
#include "simulation.h"

#include "clock/check.h"

#define WANDER_PERIOD (5 * SECOND)
#define SAMPLE_PERIOD (100 * MS)

struct scenario usual_scenario(uint32_t seed)
{
	return (struct scenario){
		.seed = seed,
		.n_vcpus = 2,
		.length = SECOND,
		.offset = 3 * DAY,
		.drift_ppm = 30,
		.wander = 1500,
		.latency = 400,
		.exit_cost = US,
	};
}

int64_t true_offset(const struct scenario *scenario, size_t vcpu, int64_t host_time)
{
	const double elapsed = (double)(host_time - START);
	const double angle = scenario->seed + 2 * G_PI * elapsed / WANDER_PERIOD;
	int64_t offset =
		scenario->offset + (int64_t)vcpu * scenario->skew +
		llround(scenario->drift_ppm * 1e-6 * elapsed + scenario->wander * sin(angle));

	for (size_t i = 0; i < G_N_ELEMENTS(scenario->jumps); i++)
		if (host_time > START + scenario->jumps[i].time)
			offset += scenario->jumps[i].jump;
	return offset;
}

/* As many short ones as long ones. */
static int64_t draw(struct simulation *simulation, int64_t least, int64_t most)
{
	if (simulation->scenario.is_exact)
		return most;
	return llround(exp(g_rand_double_range(simulation->random, log(least), log(most))));
}

/* The first time from `time` on at which the guest can run for `length`. */
static int64_t after_pauses(const struct scenario *scenario, int64_t time, int64_t length)
{
	for (size_t i = 0; i < G_N_ELEMENTS(scenario->jumps); i++) {
		const int64_t begin = START + scenario->jumps[i].time;
		const int64_t end = begin + scenario->jumps[i].pause;

		if (time + length >= begin && time <= end)
			time = end + 1;
	}
	return time;
}

static int64_t next_entry(struct simulation *simulation, int64_t exit)
{
	const struct scenario *scenario = &simulation->scenario;

	if (scenario->never_halts ||
	    (!scenario->is_exact && g_rand_int_range(simulation->random, 0, 4)))
		return exit + draw(simulation, scenario->exit_cost, 5 * scenario->exit_cost);
	if (scenario->tick)
		return exit - exit % scenario->tick + scenario->tick +
		       draw(simulation, US, 20 * US);
	return exit + draw(simulation, 20 * US, 3 * MS);
}

static void run_vcpu(struct simulation *simulation, size_t vcpu)
{
	const struct scenario *scenario = &simulation->scenario;
	const int64_t longest_wait = scenario->never_halts ? MS : 50 * US;

	for (int64_t exit = START; exit < START + scenario->length;) {
		const int64_t length =
			2 * scenario->latency + draw(simulation, 2 * US, 4 * longest_wait);
		const struct clock_gap gap = {
			exit, after_pauses(scenario, next_entry(simulation, exit), length)};

		g_array_append_val(simulation->gaps[vcpu], gap);
		exit = gap.entry + length;
		for (int64_t time = gap.entry + scenario->latency + draw(simulation, 1, US);
		     time <= exit - scenario->latency;
		     time += draw(simulation, 100, longest_wait)) {
			const int64_t guest_time = time - true_offset(scenario, vcpu, time);

			g_array_append_val(simulation->truths[vcpu], time);
			g_array_append_val(simulation->events[vcpu], guest_time);
		}
	}
}

static void take_samples(struct simulation *simulation, size_t vcpu)
{
	const struct scenario *scenario = &simulation->scenario;

	for (int64_t time = START; time <= START + scenario->length; time += SAMPLE_PERIOD) {
		const int64_t offset = true_offset(scenario, vcpu, time);
		const bool is_outlier = !g_rand_int_range(simulation->random, 0, 10);
		const int64_t error =
			is_outlier ? draw(simulation, 300 * US, 50 * MS)
				   : g_rand_int_range(simulation->random, 15 * US, 25 * US);
		const struct clock_sample sample = {time - offset, offset + error, 1, 0};

		if (after_pauses(scenario, time, 0) == time)
			g_array_append_val(simulation->priors[vcpu], sample);
	}
}

static struct simulation *build(struct scenario scenario,
				void (*fill)(struct simulation *simulation, size_t vcpu))
{
	struct simulation *simulation = g_new0(struct simulation, 1);

	simulation->scenario = scenario;
	simulation->random = g_rand_new_with_seed(scenario.seed);
	for (size_t i = 0; i < scenario.n_vcpus; i++) {
		GArray *gaps = simulation->gaps[i] =
			g_array_new(FALSE, FALSE, sizeof(struct clock_gap));
		GArray *events = simulation->events[i] = g_array_new(FALSE, FALSE, sizeof(int64_t));
		GArray *prior = simulation->priors[i] =
			g_array_new(FALSE, FALSE, sizeof(struct clock_sample));

		simulation->truths[i] = g_array_new(FALSE, FALSE, sizeof(int64_t));
		fill(simulation, i);
		simulation->vcpus[i] = (struct clock_vcpu){
			{(void *)gaps->data, gaps->len},
			{(void *)events->data, events->len},
			{(void *)prior->data, prior->len},
		};
	}
	return simulation;
}

static void fill_plausibly(struct simulation *simulation, size_t vcpu)
{
	run_vcpu(simulation, vcpu);
	take_samples(simulation, vcpu);
}

struct simulation *simulate(struct scenario scenario)
{
	return build(scenario, fill_plausibly);
}

static int64_t leap(struct simulation *simulation, int64_t *time, int max_bits)
{
	const int bits = g_rand_int_range(simulation->random, 0, max_bits);

	*time = clock_saturate((__int128)*time + ((INT64_C(1) << bits) - 1));
	return *time;
}

static void fill_with_nonsense(struct simulation *simulation, size_t vcpu)
{
	static const int64_t starts[] = {-CLOCK_TIME_LIMIT, 0, 0, 0, CLOCK_TIME_LIMIT - SECOND};
	static const int counts[] = {0, 1, 2, 40, 600, 600};
	GRand *random = simulation->random;
	const int max_bits = g_rand_boolean(random) ? 22 : g_rand_int_range(random, 1, 64);
	int64_t host = starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))];
	int64_t guest = starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))];

	for (int i = counts[g_rand_int_range(random, 0, G_N_ELEMENTS(counts))]; i--;) {
		const struct clock_sample sample = {guest, clock_saturate(host - guest), 1, 0};
		const int64_t before = host;
		struct clock_gap gap;

		gap.exit = leap(simulation, &host, MIN(max_bits, 12));
		gap.entry = leap(simulation, &host, max_bits);
		guest = clock_saturate((__int128)guest + host - before);
		if (!g_rand_int_range(random, 0, 300))
			leap(simulation, g_rand_boolean(random) ? &guest : &host, 63);
		if (g_rand_int_range(random, 0, 8))
			g_array_append_val(simulation->gaps[vcpu], gap);
		if (g_rand_int_range(random, 0, 8))
			g_array_append_val(simulation->events[vcpu], guest);
		if (!g_rand_int_range(random, 0, MIN(i + 1, 50)))
			g_array_append_val(simulation->priors[vcpu], sample);
	}
}

struct simulation *simulate_nonsense(uint32_t seed)
{
	return build((struct scenario){.seed = seed, .n_vcpus = seed % MAX_VCPUS},
		     fill_with_nonsense);
}

void simulation_free(struct simulation *simulation)
{
	for (size_t i = 0; i < simulation->scenario.n_vcpus; i++) {
		g_array_unref(simulation->gaps[i]);
		g_array_unref(simulation->events[i]);
		g_array_unref(simulation->priors[i]);
		g_array_unref(simulation->truths[i]);
	}
	g_rand_free(simulation->random);
	g_free(simulation);
}

void assert_rises(const struct clock_shift *shift)
{
	for (size_t i = 0; i < shift->n_tables; i++) {
		const struct clock_sample *samples = shift->tables[i].samples;

		for (size_t j = 0; j < shift->tables[i].n_samples; j++) {
			assert_true(clock_sample_is_valid(&samples[j]));
			assert_true(!j || samples[j].time > samples[j - 1].time);
			assert_true(!j || samples[j].time + samples[j].offset >
						  samples[j - 1].time + samples[j - 1].offset);
		}
	}
}

struct score score_scaled(const struct simulation *simulation, struct clock_rate rate,
			  const struct clock_shift *shift)
{
	const struct clock_map map = {
		.shifts = {shift}, .n_shifts = 1, .scale = clock_map_identity.scale};
	struct score score = {0};

	assert_rises(shift);
	for (size_t vcpu = 0; vcpu < simulation->scenario.n_vcpus; vcpu++) {
		const GArray *events = simulation->events[vcpu], *gaps = simulation->gaps[vcpu];
		g_autofree int64_t *times = g_memdup2(events->data, events->len * sizeof(*times));

		clock_rate_apply(rate, times, events->len);
		clock_map_apply_all(&map, (int)vcpu, times, events->len, sizeof(*times));
		score.n_outside +=
			clock_count_outside((struct clock_gaps){(void *)gaps->data, gaps->len},
					    times, events->len, sizeof(*times), NULL, 0);
		for (size_t i = 0; i < events->len; i++) {
			const int64_t truth = g_array_index(simulation->truths[vcpu], int64_t, i);

			score.worst_error = MAX(score.worst_error, ABS(times[i] - truth));
		}
	}
	return score;
}

struct score score_shift(const struct simulation *simulation, const struct clock_shift *shift)
{
	return score_scaled(simulation, (struct clock_rate){.ratio = 1}, shift);
}
