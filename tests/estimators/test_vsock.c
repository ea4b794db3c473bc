// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/vsock.h"
#include "simulation.h"

#define N_PROBES 2000
#define MIN_DELAY (20 * US)
#define GUEST_BUFFER 300

struct ping_pong {
	struct scenario clock;
	GArray *host, *guest;
	GRand *random;
	int64_t time;
};

static void log_packet(struct ping_pong *game, bool at_guest, struct clock_packet packet)
{
	packet.time = game->time - (at_guest ? true_offset(&game->clock, 0, game->time) : 0);
	g_array_append_val(at_guest ? game->guest : game->host, packet);
}

/* The way in is far more often slow, so that only the fastest probes give the right offset. */
static void send_packet(struct ping_pong *game, bool to_guest, uint16_t op, uint32_t length)
{
	const bool is_slow = to_guest && g_rand_int_range(game->random, 0, 10);

	log_packet(game, !to_guest, (struct clock_packet){0, length, op, to_guest});
	game->time += MIN_DELAY + g_rand_int_range(game->random, 0, is_slow ? 500 * US : 2 * US);
	do {
		const uint32_t part = to_guest ? MIN(length, GUEST_BUFFER) : length;

		log_packet(game, to_guest, (struct clock_packet){0, part, op, to_guest});
		game->time += US;
		length -= part;
	} while (length);
}

static struct ping_pong play(uint32_t seed, double drift_ppm, int least_length, int most_length)
{
	struct ping_pong game = {
		.clock = {.offset = -2 * DAY, .drift_ppm = drift_ppm},
		.host = g_array_new(FALSE, FALSE, sizeof(struct clock_packet)),
		.guest = g_array_new(FALSE, FALSE, sizeof(struct clock_packet)),
		.random = g_rand_new_with_seed(seed),
		.time = START,
	};

	send_packet(&game, true, CLOCK_VSOCK_OP_REQUEST, 0);
	for (int i = 0; i < N_PROBES; i++) {
		const uint32_t length =
			g_rand_int_range(game.random, least_length, most_length + 1);

		send_packet(&game, true, CLOCK_VSOCK_OP_DATA, length);
		send_packet(&game, false, CLOCK_VSOCK_OP_DATA, length);
	}
	return game;
}

static void game_clear(struct ping_pong *game)
{
	g_array_unref(game->host);
	g_array_unref(game->guest);
	g_rand_free(game->random);
}

static struct clock_packets log_from(const GArray *log, size_t first)
{
	return (struct clock_packets){&g_array_index(log, struct clock_packet, first),
				      log->len - first};
}

static void assert_estimate(const struct scenario *clock,
			    const struct clock_vsock_estimate *estimate, int64_t tolerance)
{
	const int64_t truth = true_offset(clock, 0, estimate->guest_time + estimate->offset);

	assert_near(estimate->offset, truth, tolerance);
	assert_in_range(truth - estimate->low, MIN_DELAY - 1, 2 * MIN_DELAY);
	assert_in_range(estimate->high - truth, MIN_DELAY - 1, 2 * MIN_DELAY);
}

/* Clears the game. Returns the drift. */
static double assert_estimates(struct ping_pong game, size_t host_missed, size_t guest_missed)
{
	const struct clock_connection connection = {log_from(game.host, host_missed),
						    log_from(game.guest, guest_missed)};
	struct clock_vsock_fit fit;

	clock_vsock_measure(&connection, 1, &fit);
	assert_int_equal(fit.status, CLOCK_VSOCK_OK);
	assert_in_range(fit.overall.n_probes, N_PROBES - MAX(host_missed, guest_missed), N_PROBES);
	assert_estimate(&game.clock, &fit.overall, US);
	assert_true(fit.n_windows > 5);
	for (size_t i = 0; i < fit.n_windows; i++)
		assert_estimate(&game.clock, &fit.windows[i], 2 * US);

	const struct clock_map map = {
		.shifts = {&fit.shift}, .n_shifts = 1, .scale = clock_map_identity.scale};
	const double drift_ppm = fit.drift_ppm;

	assert_near(clock_map_apply(&map, 1, game.time - true_offset(&game.clock, 0, game.time)),
		    game.time, 3 * US);
	clock_vsock_fit_clear(&fit);
	game_clear(&game);
	return drift_ppm;
}

static void assert_refused(struct clock_packets host, struct clock_packets guest,
			   enum clock_vsock_status status)
{
	struct clock_vsock_fit fit;

	clock_vsock_measure(&(struct clock_connection){host, guest}, 1, &fit);
	assert_int_equal(fit.status, status);
	assert_int_equal(fit.shift.n_tables, 0);
}

TEST(counts_split_and_equal_packets_from_the_request)
{
	assert_near(assert_estimates(play(1, 0, 700, 700), 0, 0), 0, 0);
}

TEST(finds_its_place_by_the_lengths)
{
	assert_estimates(play(2, 0, 16, 400), 101, 0);
	assert_estimates(play(3, 0, 16, 400), 7, 150);
}

TEST(applies_drift_only_if_no_constant_fits)
{
	assert_near(assert_estimates(play(4, 2, 64, 64), 0, 0), 0, 0);
	assert_near(assert_estimates(play(5, -200, 64, 64), 0, 0), -200, 5);
}

TEST(refuses_unless_the_pairing_is_certain)
{
	struct ping_pong equal = play(6, 0, 64, 64), other_equal = play(7, 0, 64, 64);
	struct ping_pong varied = play(8, 0, 16, 400), other_varied = play(9, 0, 16, 400);

	assert_refused(log_from(equal.host, 1), log_from(equal.guest, 0), CLOCK_VSOCK_UNPAIRED);
	assert_refused(log_from(equal.host, 0), log_from(other_equal.guest, 0),
		       CLOCK_VSOCK_INCONSISTENT);
	for (size_t missed = 0; missed < 2; missed++)
		assert_refused(log_from(varied.host, missed), log_from(other_varied.guest, missed),
			       CLOCK_VSOCK_UNPAIRED);
	assert_refused((struct clock_packets){0}, log_from(varied.guest, 0), CLOCK_VSOCK_NO_PROBES);
	g_array_remove_range(varied.guest, N_PROBES, 2);
	assert_refused(log_from(varied.host, 0), log_from(varied.guest, 0), CLOCK_VSOCK_UNPAIRED);
	game_clear(&equal);
	game_clear(&other_equal);
	game_clear(&varied);
	game_clear(&other_varied);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_split_and_equal_packets_from_the_request),
		cmocka_unit_test(finds_its_place_by_the_lengths),
		cmocka_unit_test(applies_drift_only_if_no_constant_fits),
		cmocka_unit_test(refuses_unless_the_pairing_is_certain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
