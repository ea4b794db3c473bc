// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * vmshark-gen simulates a KVM host and its guests, and writes their recordings together with the
 * truth about them (see truth.h). It shares no code with vmshark, so that it can check it.
 */
#include <errno.h>
#include <locale.h>

#include "datfile.h"
#include "truth.h"
#include "workers.h"

struct session {
	struct host host;
	struct scheduler scheduler;
	GPtrArray *guests;
	struct vcpu *vcpus;
	int n_vcpus;
	struct thread *workers;
	FILE *intervals;
};

static void session_init(struct session *session)
{
	GPtrArray *guests = g_ptr_array_new_with_free_func((GDestroyNotify)guest_free);

	host_init(&session->host);
	scheduler_init(&session->scheduler, &session->host);
	for (int i = 0; i < config.guests; i++)
		g_ptr_array_add(guests, guest_new(i + 1, &session->host.machine));
	if (config.nested)
		g_ptr_array_add(guests, guest_new_inner(config.guests + 1, guests->pdata[0]));
	session->guests = guests;

	session->intervals = config.truth_files ? states_open_intervals() : NULL;
	session->n_vcpus = config.guests * config.vcpus;
	session->vcpus = g_new(struct vcpu, session->n_vcpus);
	for (int i = 0; i < session->n_vcpus; i++)
		vcpu_start(&session->vcpus[i], i, guests->pdata[i / config.vcpus],
			   &session->scheduler, session->intervals);
	session->workers = workers_start(&session->scheduler);
}

static void session_release(struct session *session)
{
	if (session->intervals)
		output_close(session->intervals, STATES_FILE);
	for (int i = 0; i < session->n_vcpus; i++)
		state_log_release(&session->vcpus[i].log);
	g_free(session->vcpus);
	g_free(session->workers);
	g_ptr_array_unref(session->guests);
	scheduler_release(&session->scheduler);
	host_release(&session->host);
}

/* 1 at the configured length. */
static double session_progress(const struct session *session)
{
	uint64_t n_events = session->host.machine.n_events;

	if (!config.events)
		return (double)(session->host.now - START_TIME) / (config.seconds * SECOND);
	for (guint i = 0; i < session->guests->len; i++)
		n_events += ((struct guest *)session->guests->pdata[i])->machine.n_events;
	return (double)n_events / (double)config.events;
}

static void session_simulate(struct session *session)
{
	struct host *host = &session->host;

	for (;;) {
		double progress = session_progress(session);
		bool losses_over = host_pace_losses(host, progress);

		/* Ending on a recorded event keeps every state inside the host's trace. */
		if (progress >= 1 && losses_over && host->now == host->last_event)
			break;
		host_step(host);
	}
	for (int i = 0; i < session->n_vcpus; i++)
		vcpu_finish(&session->vcpus[i]);
}

static void session_write(struct session *session)
{
	GPtrArray *guests = session->guests;

	for (guint i = 0; i < guests->len && !config.no_sync; i++)
		guest_add_sync_options(guests->pdata[i], session->host.last_event);
	datfile_write(&session->host.machine);
	for (guint i = 0; i < guests->len; i++)
		datfile_write(&((struct guest *)guests->pdata[i])->machine);
	truth_write(&session->host, guests, session->vcpus, session->n_vcpus);
}

int main(int argc, char **argv)
{
	struct session session;

	setlocale(LC_CTYPE, ""); /* for --help; numbers stay in the C locale */
	config_parse(argc, argv);
	if (g_mkdir_with_parents(config.folder, 0777))
		die(EXIT_IO, "cannot create %s: %s", config.folder, g_strerror(errno));
	events_init();

	session_init(&session);
	session_simulate(&session);
	session_write(&session);
	session_release(&session);
	return 0;
}
