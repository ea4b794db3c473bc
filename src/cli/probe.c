// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark probe: a vsock ping-pong, which puts packet events into recordings on both sides. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/probe_socket.h"
#include "clock/map.h"
#include "out/json.h"

#define DEFAULT_PORT 8230
#define DEFAULT_COUNT 5000
#define DEFAULT_INTERVAL_US 500
#define DEFAULT_TIMEOUT_S 10
#define DEFAULT_IS(value) " (default " G_STRINGIFY(value) ")"

#define MAX_ADDRESS (UINT32_MAX - 1) /* all ones means any CID, or any port */
#define MAX_COUNT 10000000
#define MAX_INTERVAL_S 1
#define MAX_TIMEOUT_S 3600

/* A guest's receive buffers hold over 3,000 bytes each, so the host never splits a probe. */
#define MIN_LENGTH 16
#define MAX_LENGTH 512

struct settings {
	uint32_t cid, port, count, interval_us, timeout_s;
};

static struct {
	gboolean listen, once;
	char *cid, *port, *count, *interval_us, *timeout_s;
} given;

/* Leaves `value` alone if the option was not given. */
static int number_parse(const char *option, const char *text, uint32_t min, uint32_t max,
			uint32_t *value, struct error *err)
{
	guint64 number = *value;

	if (text && !g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL))
		return error_set(err, -EINVAL, "%s takes a whole number from %u to %u, not \"%s\"",
				 option, min, max, text);
	*value = number;
	return 0;
}

static int settings_parse(struct settings *settings, struct error *err)
{
	*settings = (struct settings){
		.port = DEFAULT_PORT,
		.count = DEFAULT_COUNT,
		.interval_us = DEFAULT_INTERVAL_US,
		.timeout_s = DEFAULT_TIMEOUT_S,
	};
	if (!given.listen == !given.cid)
		return error_set(err, -EINVAL,
				 "give either --listen or --connect CID; see vmshark probe --help");
	if (given.listen && (given.count || given.interval_us))
		return error_set(err, -EINVAL, "--count and --interval-us go with --connect");
	if (given.cid && given.once)
		return error_set(err, -EINVAL, "--once goes with --listen");
	if (number_parse("--connect", given.cid, 1, MAX_ADDRESS, &settings->cid, err) ||
	    number_parse("--port", given.port, 1, MAX_ADDRESS, &settings->port, err) ||
	    number_parse("--count", given.count, 1, MAX_COUNT, &settings->count, err) ||
	    number_parse("--interval-us", given.interval_us, 0, MAX_INTERVAL_S * G_USEC_PER_SEC,
			 &settings->interval_us, err) ||
	    number_parse("--timeout", given.timeout_s, 1, MAX_TIMEOUT_S, &settings->timeout_s, err))
		return -EINVAL;
	return 0;
}

static int echo_until_closed(int fd, struct error *err)
{
	char bytes[MAX_LENGTH];
	ssize_t length;

	while ((length = probe_socket_receive(fd, bytes, sizeof(bytes), err)) > 0)
		if (probe_socket_send(fd, bytes, length, err))
			return -EIO;
	return length;
}

static int serve_clients(int listener, const struct settings *settings, struct error *err)
{
	for (;;) {
		/* A client that only pauses between probes must not be dropped. */
		const int fd =
			probe_socket_accept(listener, settings->timeout_s + MAX_INTERVAL_S, err);

		if (fd < 0)
			return fd;

		const int status = echo_until_closed(fd, err);

		close(fd);
		if (status)
			error_prefix(err, "lost a client");
		if (given.once)
			return status;
		if (status)
			text_complain("%s", err->text);
	}
}

/* An interrupt is how a server normally ends, and it has nothing to save. */
static void exit_done(G_GNUC_UNUSED int signal_number)
{
	_exit(EXIT_DONE);
}

static int server_run(const struct settings *settings, struct error *err)
{
	g_autofree char *address = g_strdup_printf("vsock port %u", settings->port);
	const int listener = probe_socket_listen(settings->port, err);
	int status = listener;

	if (listener >= 0) {
		signal(SIGINT, exit_done);
		signal(SIGTERM, exit_done);
		text_complain("listening on %s", address);
		status = serve_clients(listener, settings, err);
		close(listener);
	}
	if (status)
		error_prefix(err, address);
	return status;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/*
 * Packets carry no sequence number, so a run of lengths is what identifies them in a trace. GLib
 * seeds each process differently, which keeps two runs in one recording apart too.
 */
static int probe_once(int fd, int64_t *round_trip, struct error *err)
{
	const size_t length = g_random_int_range(MIN_LENGTH, MAX_LENGTH + 1);
	static const char probe[MAX_LENGTH];
	char reply[MAX_LENGTH];
	const int64_t start = now_ns();

	if (probe_socket_send(fd, probe, length, err))
		return -EIO;
	for (size_t done = 0; done < length;) {
		const ssize_t received = probe_socket_receive(fd, reply + done, length - done, err);

		if (received < 0)
			return received;
		if (!received)
			return error_set(err, -EIO, "the peer closed the connection");
		done += received;
	}
	*round_trip = now_ns() - start;
	if (memcmp(probe, reply, length) != 0)
		return error_set(err, -EIO, "the peer does not echo what it is sent");
	return 0;
}

static int probe_repeatedly(int fd, const struct settings *settings, GArray *round_trips,
			    struct error *err)
{
	while (round_trips->len < settings->count) {
		int64_t round_trip;

		if (round_trips->len && settings->interval_us)
			g_usleep(settings->interval_us);
		if (probe_once(fd, &round_trip, err)) {
			g_autofree char *when = g_strdup_printf("after %u of %u probes",
								round_trips->len, settings->count);

			error_prefix(err, when);
			return -EIO;
		}
		g_array_append_val(round_trips, round_trip);
	}
	return 0;
}

static int duration_compare(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void round_trips_print(GArray *round_trips, bool json)
{
	g_array_sort(round_trips, duration_compare);

	const int64_t min = g_array_index(round_trips, int64_t, 0);
	const int64_t median = g_array_index(round_trips, int64_t, round_trips->len / 2);

	if (json) {
		json_object *result = json_object_new_object();

		json_put_int(result, "probes", round_trips->len);
		json_put_int(result, "min_round_trip_ns", min);
		json_put_int(result, "median_round_trip_ns", median);
		json_print(result, true);
	} else {
		printf("%u probe%s, round trip: min %.1f us, median %.1f us\n", round_trips->len,
		       round_trips->len == 1 ? "" : "s", min / 1e3, median / 1e3);
	}
}

static int client_run(const struct settings *settings, bool json, struct error *err)
{
	g_autofree char *address =
		g_strdup_printf("vsock CID %u port %u", settings->cid, settings->port);
	g_autoptr(GArray) round_trips = g_array_new(FALSE, FALSE, sizeof(int64_t));
	const int fd =
		probe_socket_connect(settings->cid, settings->port, settings->timeout_s, err);
	int status = fd;

	if (fd >= 0) {
		status = probe_repeatedly(fd, settings, round_trips, err);
		close(fd);
	}
	if (status)
		error_prefix(err, address);
	else
		round_trips_print(round_trips, json);
	return status;
}

static int probe_run(struct invocation *call, struct error *err)
{
	struct settings settings;

	if (settings_parse(&settings, err))
		return -EINVAL;
	signal(SIGPIPE, SIG_IGN);
	return given.listen ? server_run(&settings, err) : client_run(&settings, call->json, err);
}

/* It follows the last option in --help; the summary has to fit one line of the command list. */
#define WHAT_TO_RECORD                                                                             \
	"\n\nWhile the probes run, record these events on both the host and the guest:\n"          \
	"  trace-cmd record -e vsock:virtio_transport_alloc_pkt"                                   \
	" -e vsock:virtio_transport_recv_pkt\n"                                                    \
	"On the host, add -e kvm:kvm_entry -e kvm:kvm_exit for a tighter alignment.\n"             \
	"The host has vsock events only with vhost-vsock, which QEMU uses."

static const GOptionEntry probe_options[] = {
	{"listen", 0, 0, G_OPTION_ARG_NONE, &given.listen,
	 "Echo probes until interrupted; normally in the guest", NULL},
	{"once", 0, 0, G_OPTION_ARG_NONE, &given.once, "Stop listening after one client", NULL},
	{"connect", 0, 0, G_OPTION_ARG_FILENAME, &given.cid,
	 "Send probes to this machine; normally from the host", "CID"},
	{"port", 0, 0, G_OPTION_ARG_FILENAME, &given.port,
	 "The server's port" DEFAULT_IS(DEFAULT_PORT), "N"},
	{"count", 0, 0, G_OPTION_ARG_FILENAME, &given.count,
	 "How many probes to send" DEFAULT_IS(DEFAULT_COUNT), "N"},
	{"interval-us", 0, 0, G_OPTION_ARG_FILENAME, &given.interval_us,
	 "The pause between probes" DEFAULT_IS(DEFAULT_INTERVAL_US), "N"},
	{"timeout", 0, 0, G_OPTION_ARG_FILENAME, &given.timeout_s,
	 "Give up on a silent peer" DEFAULT_IS(DEFAULT_TIMEOUT_S) WHAT_TO_RECORD, "SECONDS"},
	G_OPTION_ENTRY_NULL,
};

const struct command probe_command = {
	.name = "probe",
	.summary = "Exchange vsock packets, so that recordings made apart can be aligned.",
	.options = probe_options,
	.takes_no_paths = true,
	.run = probe_run,
};
