// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Packets have no sequence number, and the host splits them to fit the guest's buffers, so they are
 * paired by their position in the stream of bytes. Timing is never used: among equal packets, wrong
 * pairings pass for causal.
 */
#include "clock/probes.h"

#include "base/array.h"

/* Without the connection's start, a run of this many lengths has to fix the position, */
#define RUN_LENGTH 8
/* and this many of them must differ: an odd packet among equal ones may well recur. */
#define MIN_DISTINCT_LENGTHS 6

#define FNV_PRIME UINT64_C(0x100000001b3)

/* A data packet, and the bytes that it carries. */
struct chunk {
	int64_t time, begin, end;
};

/* A run of lengths, and where it begins. */
struct run {
	uint64_t hash;
	int64_t position;
	bool at_receiver;
};

/* Where the only request is. Ports that were used twice give no start. */
static bool find_request(struct clock_packets packets, size_t *index)
{
	size_t n_requests = 0;

	for (size_t i = 0; i < packets.n; i++) {
		if (packets.at[i].op == CLOCK_VSOCK_OP_REQUEST) {
			*index = i;
			n_requests++;
		}
	}
	return n_requests == 1;
}

static GArray *list_chunks(struct clock_packets packets, size_t first, bool to_guest)
{
	GArray *chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
	struct chunk chunk = {0};

	for (size_t i = first; i < packets.n; i++) {
		const struct clock_packet *packet = &packets.at[i];

		if (packet->op != CLOCK_VSOCK_OP_DATA || packet->to_guest != to_guest ||
		    !packet->length)
			continue;
		chunk = (struct chunk){packet->time, chunk.end, chunk.end + packet->length};
		g_array_append_val(chunks, chunk);
	}
	return chunks;
}

static void add_runs(GArray *runs, const GArray *chunks, bool at_receiver)
{
	for (guint first = 0; first + RUN_LENGTH <= chunks->len; first++) {
		const struct chunk *run = &g_array_index(chunks, struct chunk, first);
		uint64_t hash = 0;
		int n_distinct = 0;

		for (int i = 0; i < RUN_LENGTH; i++) {
			const int64_t length = run[i].end - run[i].begin;
			int same = 0;

			while (run[same].end - run[same].begin != length)
				same++;
			n_distinct += same == i;
			hash = (hash ^ (uint64_t)length) * FNV_PRIME;
		}
		if (n_distinct >= MIN_DISTINCT_LENGTHS)
			g_array_append_vals(runs, &(struct run){hash, run->begin, at_receiver}, 1);
	}
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return a->hash != b->hash ? COMPARE(a->hash, b->hash) : a->at_receiver - b->at_receiver;
}

/* The sender's position less the receiver's. Every run that both sides have must give the same. */
static bool find_lead(const GArray *sends, const GArray *receives, int64_t *lead)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	bool found = false;

	add_runs(runs, sends, false);
	add_runs(runs, receives, true);
	g_array_sort(runs, compare_runs);
	for (guint i = 1; i < runs->len; i++) {
		const struct run *run = &g_array_index(runs, struct run, i);

		if (run[-1].hash != run->hash)
			continue;
		if (run[-1].at_receiver == run->at_receiver ||
		    (found && *lead != run[-1].position - run->position))
			return false;
		*lead = run[-1].position - run->position;
		found = true;
	}
	return found;
}

/* False if a receive spans two sends, which shows that the positions are wrong. */
static bool pair_chunks(const GArray *sends, const GArray *receives, int64_t lead, GArray *transits)
{
	guint index = 0;

	array_for_each(struct chunk, receive, receives) {
		while (index < sends->len &&
		       g_array_index(sends, struct chunk, index).end <= receive->begin + lead)
			index++;
		if (index == sends->len)
			break;

		const struct chunk *send = &g_array_index(sends, struct chunk, index);

		if (receive->end + lead <= send->begin)
			continue;
		if (receive->begin + lead < send->begin || receive->end + lead > send->end)
			return false;
		if (receive->begin + lead == send->begin)
			g_array_append_vals(transits, &(struct transit){send->time, receive->time},
					    1);
	}
	return true;
}

static bool pair_direction(struct clock_packets sender, struct clock_packets receiver,
			   bool to_guest, GArray *transits)
{
	size_t first_send = 0, first_receive = 0;
	const bool has_start =
		find_request(sender, &first_send) && find_request(receiver, &first_receive);
	g_autoptr(GArray) sends = list_chunks(sender, has_start ? first_send : 0, to_guest);
	g_autoptr(GArray) receives = list_chunks(receiver, has_start ? first_receive : 0, to_guest);
	int64_t lead = 0;

	if (!sends->len || !receives->len)
		return true;
	return (has_start || find_lead(sends, receives, &lead)) &&
	       pair_chunks(sends, receives, lead, transits);
}

bool probes_collect(const struct clock_connection *connection, GArray *probes)
{
	g_autoptr(GArray) ins = g_array_new(FALSE, FALSE, sizeof(struct transit));
	g_autoptr(GArray) outs = g_array_new(FALSE, FALSE, sizeof(struct transit));
	guint n_arrived = 0;

	if (!pair_direction(connection->host, connection->guest, true, ins) ||
	    !pair_direction(connection->guest, connection->host, false, outs))
		return false;
	array_for_each(struct transit, out, outs) {
		const struct transit *in = NULL;

		while (n_arrived < ins->len &&
		       g_array_index(ins, struct transit, n_arrived).received <= out->sent)
			in = &g_array_index(ins, struct transit, n_arrived++);
		if (in)
			g_array_append_vals(probes, &(struct probe){*in, *out}, 1);
	}
	return true;
}
