// SPDX-License-Identifier: LGPL-2.1-or-later
#include "support/clock_script.h"

#include <math.h>

#include "base/array.h"

/* In all. A few hundred verify a clock, and a lane of over 8,192 is thinned out. */
#define USUAL_ROUNDS 640
#define MOST_ROUNDS 10000
#define LONG_SCRIPT 0xa5

#define NUMBER_IS_EXACT 0x80
#define NUMBER_IS_NEGATIVE 0x40
#define MANTISSA_BITS 8

#define ROUNDS_PER_SAMPLE 64

struct player {
	struct script *script;
	struct cursor *in;
	struct script_lane *lane;
	unsigned rounds_left;
	uint64_t random;
};

static unsigned next_byte(struct cursor *in)
{
	return (unsigned)cursor_uint(in, 1);
}

int64_t script_number(struct cursor *in)
{
	const unsigned kind = next_byte(in);

	if (kind & NUMBER_IS_EXACT)
		return (int64_t)cursor_u64(in);

	const __int128 mantissa = 1 << MANTISSA_BITS | next_byte(in);
	const int64_t size = clock_saturate((mantissa << kind % 64 >> MANTISSA_BITS) - 1);

	return kind & NUMBER_IS_NEGATIVE ? -size : size;
}

static int64_t sum(int64_t a, int64_t b)
{
	return clock_saturate((__int128)a + b);
}

/* Knuth's MMIX generator: GRand takes longer to seed than most scripts take to run. */
static uint32_t next_random(struct player *player)
{
	player->random =
		player->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return player->random >> 32;
}

/* From 2^least to 2^(least + spread + 1), with as many short ones as long ones. */
static int64_t draw(struct player *player, unsigned least, unsigned spread)
{
	const unsigned bits = least + next_random(player) % (spread + 1);

	return clock_from_origin(0, ldexp(1 + ldexp(next_random(player), -32), (int)bits));
}

static void pass_time(struct player *player, int64_t length)
{
	struct script_lane *lane = player->lane;

	lane->host = sum(lane->host, length);
	lane->guest = clock_from_origin(lane->guest, (double)length * player->script->rate);
}

static void add_gap(struct player *player, int64_t length)
{
	struct clock_gap gap = {.exit = player->lane->host};

	pass_time(player, length);
	gap.entry = player->lane->host;
	g_array_append_val(player->lane->gaps, gap);
}

static void add_event(struct player *player, int64_t after)
{
	pass_time(player, after);
	g_array_append_val(player->lane->events, player->lane->guest);
}

static void add_sample(struct player *player, int64_t error)
{
	const struct script_lane *lane = player->lane;
	const struct clock_sample sample = {lane->guest, sum(lane->host - lane->guest, error), 1,
					    0};

	g_array_append_val(lane->samples, sample);
}

static void add_mark(struct player *player, bool at_guest, uint64_t key, uint32_t owner)
{
	const struct clock_mark mark = {at_guest ? player->lane->guest : player->lane->host, key,
					owner};

	g_array_append_val(at_guest ? player->script->guest_marks : player->script->host_marks,
			   mark);
}

static void add_packet(struct player *player, bool at_guest, struct clock_packet packet)
{
	const struct script_lane *lane = player->lane;

	packet.time = at_guest ? lane->guest : lane->host;
	g_array_append_val(at_guest ? lane->guest_packets : lane->host_packets, packet);
}

static void exchange_packets(struct player *player, uint32_t length, unsigned latency)
{
	for (int to_guest = 1; to_guest >= 0; to_guest--) {
		const struct clock_packet packet = {0, length, CLOCK_VSOCK_OP_DATA, to_guest};

		add_packet(player, !to_guest, packet);
		pass_time(player, draw(player, latency, 1));
		add_packet(player, to_guest, packet);
	}
}

static void step_behave(struct player *player)
{
	const uint32_t owner = player->lane - player->script->lanes;
	const unsigned asked = 4 * next_byte(player->in), rounds = MIN(asked, player->rounds_left);
	const unsigned gap_bits = next_byte(player->in) % 48, spread = next_byte(player->in) % 16;
	const unsigned latency = next_byte(player->in) % 32, flags = next_byte(player->in);
	const bool repeats = flags & 1, has_samples = flags & 2, has_marks = flags & 4;
	const bool has_packets = flags & 8, lengths_differ = flags & 16;
	const uint64_t seed = player->random = next_byte(player->in);

	player->rounds_left -= rounds;
	for (unsigned i = 0; i < rounds; i++) {
		if (repeats && !(i % (1 + (flags >> 5))))
			player->random = seed;
		if (has_samples && !(i % ROUNDS_PER_SAMPLE))
			add_sample(player, draw(player, latency, 4));
		if (has_marks)
			add_mark(player, false, player->random, owner);

		const uint64_t key = player->random;

		add_gap(player, draw(player, gap_bits, spread));
		add_event(player, draw(player, latency, 0));
		if (has_marks)
			add_mark(player, true, key, owner);
		if (has_packets)
			exchange_packets(player, 1 + lengths_differ * (next_random(player) % 64),
					 latency);
		add_event(player, draw(player, latency, spread));
		pass_time(player, draw(player, latency, 0));
	}
}

static void step_gap(struct player *player)
{
	add_gap(player, script_number(player->in));
}

static void step_event(struct player *player)
{
	add_event(player, script_number(player->in));
}

static void step_sample(struct player *player)
{
	add_sample(player, script_number(player->in));
}

static void step_mark(struct player *player)
{
	const unsigned bits = next_byte(player->in);

	add_mark(player, bits & 1, script_number(player->in), bits / 2 % (SCRIPT_LANES + 1));
}

static void step_packet(struct player *player)
{
	const unsigned bits = next_byte(player->in);

	add_packet(player, bits & 1,
		   (struct clock_packet){0, script_number(player->in), bits / 4 % 8, bits & 2});
}

static void step_move_host(struct player *player)
{
	player->lane->host = sum(player->lane->host, script_number(player->in));
}

static void step_move_guest(struct player *player)
{
	player->lane->guest = sum(player->lane->guest, script_number(player->in));
}

static void step_change_rate(struct player *player)
{
	player->script->rate = 1 + ldexp((double)script_number(player->in), -32);
}

static void (*const steps[])(struct player *player) = {
	step_behave, step_gap,	     step_event,      step_sample,	step_mark,
	step_packet, step_move_host, step_move_guest, step_change_rate,
};

/* As the reader does: a time that falls is raised. */
static void never_fall(int64_t *time, int64_t *latest)
{
	*time = *latest = MAX(*time, *latest);
}

static void packets_order(GArray *packets)
{
	int64_t latest = INT64_MIN;

	array_for_each(struct clock_packet, packet, packets)
		never_fall(&packet->time, &latest);
}

static void lane_order(struct script_lane *lane)
{
	struct clock_table prior = {(struct clock_sample *)lane->samples->data, lane->samples->len};
	int64_t host = INT64_MIN, guest = INT64_MIN;

	array_for_each(struct clock_gap, gap, lane->gaps) {
		never_fall(&gap->exit, &host);
		never_fall(&gap->entry, &host);
	}
	array_for_each(int64_t, time, lane->events)
		never_fall(time, &guest);
	clock_table_normalize(&prior);
	g_array_set_size(lane->samples, prior.n_samples);
	packets_order(lane->host_packets);
	packets_order(lane->guest_packets);
}

/* A GArray has room to spare, in which AddressSanitizer would not notice a stray read. */
static void *exact_copy(GArray *array)
{
	return g_memdup2(array->data, (size_t)array->len * g_array_get_element_size(array));
}

static void lane_publish(struct script *script, size_t index)
{
	struct script_lane *lane = &script->lanes[index];

	if (script->in_order)
		lane_order(lane);
	script->threads[index] = (struct clock_gaps){exact_copy(lane->gaps), lane->gaps->len};
	script->cpus[index] = (struct clock_events){exact_copy(lane->events), lane->events->len};
	script->vcpus[index] = (struct clock_vcpu){script->threads[index],
						   script->cpus[index],
						   {exact_copy(lane->samples), lane->samples->len}};
	script->connections[index] = (struct clock_connection){
		{exact_copy(lane->host_packets), lane->host_packets->len},
		{exact_copy(lane->guest_packets), lane->guest_packets->len}};
}

#define ARRAY_OF(type) g_array_new(FALSE, FALSE, sizeof(type))

void script_run(struct script *script, struct cursor *in)
{
	const unsigned flags = next_byte(in);
	struct player player = {script, in,
				.rounds_left =
					next_byte(in) == LONG_SCRIPT ? MOST_ROUNDS : USUAL_ROUNDS};
	const int64_t host = clock_saturate(script_number(in));
	const int64_t guest = clock_saturate(script_number(in));

	*script = (struct script){
		.n_lanes = flags % 8 % (SCRIPT_LANES + 1),
		.host_marks = ARRAY_OF(struct clock_mark),
		.guest_marks = ARRAY_OF(struct clock_mark),
		.rate = 1,
		.units_may_differ = flags & 8,
		.in_order = !(flags & 16),
	};
	for (size_t i = 0; i < script->n_lanes; i++)
		script->lanes[i] = (struct script_lane){host,
							guest,
							ARRAY_OF(struct clock_gap),
							ARRAY_OF(int64_t),
							ARRAY_OF(struct clock_sample),
							ARRAY_OF(struct clock_packet),
							ARRAY_OF(struct clock_packet)};
	while (script->n_lanes && cursor_left(in) && !in->overran) {
		const unsigned step = next_byte(in);

		player.lane = &script->lanes[step / 16 % script->n_lanes];
		steps[step % 16 % G_N_ELEMENTS(steps)](&player);
	}
	for (size_t i = 0; i < script->n_lanes; i++)
		lane_publish(script, i);
}

void script_clear(struct script *script)
{
	for (size_t i = 0; i < script->n_lanes; i++) {
		const struct script_lane *lane = &script->lanes[i];

		g_array_unref(lane->gaps);
		g_array_unref(lane->events);
		g_array_unref(lane->samples);
		g_array_unref(lane->host_packets);
		g_array_unref(lane->guest_packets);
		g_free((void *)script->threads[i].at);
		g_free((void *)script->cpus[i].at);
		g_free(script->vcpus[i].prior.samples);
		g_free((void *)script->connections[i].host.at);
		g_free((void *)script->connections[i].guest.at);
	}
	g_array_unref(script->host_marks);
	g_array_unref(script->guest_marks);
}
