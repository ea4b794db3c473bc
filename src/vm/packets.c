// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/packets.h"

#include "base/array.h"
#include "base/interner.h"
#include "base/vector.h"

#define HOST_CID 2

enum {
	SENT,
	RECEIVED,
	N_DIRECTIONS
};
enum {
	SOURCE,
	DESTINATION,
	N_ENDS
};

struct packet_format {
	int id;
	struct dat_field cid[N_ENDS], port[N_ENDS], length, op;
};

struct packet_log {
	bool is_host;
	struct packet_format formats[N_DIRECTIONS];
	struct interner *connections; /* the guest's cid and port, and the host's port */
	GPtrArray *packets;	      /* by connection: arrays of struct clock_packet */
};

static struct packet_format format_of(struct dat_formats *formats, const char *name)
{
	const int id = dat_formats_id(formats, "vsock", name);

	return (struct packet_format){
		id,
		{dat_formats_field(formats, id, "src_cid"),
		 dat_formats_field(formats, id, "dst_cid")},
		{dat_formats_field(formats, id, "src_port"),
		 dat_formats_field(formats, id, "dst_port")},
		dat_formats_field(formats, id, "len"),
		dat_formats_field(formats, id, "op"),
	};
}

struct packet_log *packet_log_new(struct dat_formats *formats, bool is_host)
{
	dat_formats_lock();

	const struct packet_format sent = format_of(formats, "virtio_transport_alloc_pkt");
	const struct packet_format received = format_of(formats, "virtio_transport_recv_pkt");

	dat_formats_unlock();
	if (sent.id < 0 || received.id < 0)
		return NULL;

	struct packet_log *log = g_new(struct packet_log, 1);

	*log = (struct packet_log){is_host,
				   {sent, received},
				   interner_new(),
				   g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
	return log;
}

void packet_log_free(struct packet_log *log)
{
	if (!log)
		return;
	interner_free(log->connections);
	g_ptr_array_unref(log->packets);
	g_free(log);
}

static void packet_add(struct packet_log *log, const struct dat_event *event, int direction)
{
	const struct packet_format *format = &log->formats[direction];
	const bool to_guest = (direction == SENT) == log->is_host;
	const int guest = to_guest ? DESTINATION : SOURCE, host = to_guest ? SOURCE : DESTINATION;
	const struct key key = {{dat_field_read(format->cid[guest], event),
				 dat_field_read(format->port[guest], event),
				 dat_field_read(format->port[host], event)}};
	const struct clock_packet packet = {event->ts,
					    (uint32_t)dat_field_read(format->length, event),
					    (uint16_t)dat_field_read(format->op, event), to_guest};
	const uint32_t connection = interner_number(log->connections, key);

	if (connection == log->packets->len)
		g_ptr_array_add(log->packets, g_array_new(FALSE, FALSE, sizeof(packet)));
	g_array_append_val((GArray *)log->packets->pdata[connection], packet);
}

static void follow(void *context, const struct dat_run *run)
{
	struct packet_log *log = context;

	for (const struct dat_event *event = run->events; event < run->events + run->n_events;
	     event++)
		for (int direction = 0; direction < N_DIRECTIONS; direction++)
			if (G_UNLIKELY(event->id == log->formats[direction].id))
				packet_add(log, event, direction);
}

struct dat_observer packet_log_observer(struct packet_log *log)
{
	return (struct dat_observer){.context = log, .follow = follow};
}

bool packet_is_from_host(const struct packet_log *log, const struct dat_event *event)
{
	const struct packet_format *sent = &log->formats[SENT];

	return event->id == sent->id && dat_field_read(sent->cid[SOURCE], event) == HOST_CID &&
	       dat_field_read(sent->cid[DESTINATION], event) > HOST_CID;
}

static int compare_packets(const void *a, const void *b)
{
	return COMPARE(((const struct clock_packet *)a)->time,
		       ((const struct clock_packet *)b)->time);
}

/* Packets are paired by their place in the stream, so keep only the longest unbroken part. */
static void keep_unbroken(GArray *log, const GArray *losses)
{
	const struct clock_packet *packets = (const struct clock_packet *)log->data;
	size_t start = 0, best_start = 0, best_length = 0;

	for (guint i = 0; i <= losses->len; i++) {
		const struct dat_loss *loss =
			i < losses->len ? &g_array_index(losses, struct dat_loss, i) : NULL;
		const size_t end =
			PARTITION_POINT(k, start, log->len, !loss || packets[k].time <= loss->from);

		if (end - start > best_length) {
			best_start = start;
			best_length = end - start;
		}
		start = PARTITION_POINT(k, end, log->len, loss && packets[k].time < loss->until);
	}
	g_array_set_size(log, best_start + best_length);
	g_array_remove_range(log, 0, best_start);
}

void packet_log_finish(struct packet_log *log, const GArray *losses)
{
	ptr_array_for_each(GArray, packets, log->packets) {
		g_array_sort(packets, compare_packets);
		keep_unbroken(packets, losses);
	}
}

bool packet_log_is_empty(const struct packet_log *log)
{
	return !log->packets->len;
}

static struct clock_packets packets_of(const struct packet_log *log, uint32_t connection)
{
	const GArray *packets = log->packets->pdata[connection];

	return (struct clock_packets){(const struct clock_packet *)packets->data, packets->len};
}

GArray *packet_logs_pair(const struct packet_log *host, const struct packet_log *guest)
{
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct clock_connection));

	for (uint32_t own = 0; own < guest->packets->len; own++) {
		const uint32_t other =
			interner_find(host->connections, interner_key(guest->connections, own));

		if (other == INTERNER_ABSENT)
			continue;

		const struct clock_connection pair = {packets_of(host, other),
						      packets_of(guest, own)};

		g_array_append_val(pairs, pair);
	}
	return pairs;
}
