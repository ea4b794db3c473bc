// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/trial.h"

#include <fcntl.h>
#include <kbuffer.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "clock/select.h"

/* Each is far shorter than a time slice, so their median is free of preemption and cold caches. */
#define BATCHES 10
#define BATCH_CALLS 200

#define NO_MARKER (-1)

static double batch_time(int marker)
{
	/* On the stack, as the kernel does not page a marker's text in. */
	char text[] = "vmshark\n";
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int call = 0; call < BATCH_CALLS; call++) {
		getppid();
		/* The count of events will show a failure. */
		if (marker != NO_MARKER && write(marker, text, sizeof(text) - 1) < 0)
			break;
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

/* For one call. */
static double loop_time(int marker)
{
	double ns[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++)
		ns[batch] = batch_time(marker);
	return clock_median(ns, BATCHES) / BATCH_CALLS;
}

/* A stack trace counts too: func_stack_trace is one option for all buffers, and must show. */
static bool is_of_loop(struct tep_handle *tep, struct tep_record *record, int tid)
{
	struct tep_event *event = tep_find_event_by_record(tep, record);
	unsigned long long call = SYS_getppid;

	/* These also show the calls that start and stop the recording. */
	if (event && !strcmp(event->system, kind_recipes[KIND_TRACEPOINT].system))
		tep_get_field_val(NULL, event, "id", record, &call, false);
	return call == SYS_getppid && tep_data_pid(tep, record) == tid;
}

/* Empties the buffer. tracefs_iterate_raw_events() would skip the events that `tep` lacks. */
static int events_count(const struct rig *rig, struct tracefs_instance *instance,
			uint64_t *n_events, struct error *err)
{
	struct tracefs_cpu *reader = tracefs_cpu_open(instance, rig->cpu, true);

	if (!reader)
		return error_set(err, -EIO, "cannot read the events back: %s", g_strerror(errno));

	struct kbuffer *decoder =
		kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST, KBUFFER_ENDIAN_SAME_AS_HOST);
	g_autofree void *page = g_malloc(tracefs_cpu_read_size(reader));
	struct tep_record record = {0};
	const int tid = gettid();

	while (tracefs_cpu_read(reader, page, true) > 0 && !kbuffer_load_subbuffer(decoder, page))
		for (record.data = kbuffer_read_event(decoder, NULL); record.data;
		     record.data = kbuffer_next_event(decoder, NULL)) {
			record.size = kbuffer_event_size(decoder);
			*n_events += is_of_loop(rig->tep, &record, tid);
		}
	kbuffer_free(decoder);
	tracefs_cpu_close(reader);
	return 0;
}

static int loop_record(const struct rig *rig, enum probe_kind kind,
		       struct tracefs_instance *instance, struct trial *trial, struct error *err)
{
	const int marker =
		kind == KIND_MARKER
			? tracefs_instance_file_open(instance, "trace_marker", O_WRONLY | O_CLOEXEC)
			: NO_MARKER;
	struct settings recording = {.instance = instance};

	if (kind == KIND_MARKER && marker < 0)
		return error_set(err, -EIO, "cannot open trace_marker: %s", g_strerror(errno));

	int status = settings_change(&recording, "tracing_on", "1", err);

	if (!status) {
		trial->traced_ns = loop_time(marker);
		status = settings_restore(&recording, err);
	}
	if (marker != NO_MARKER)
		close(marker);
	/* Now, as taking a tracer away erases the buffer. */
	return status ? status : events_count(rig, instance, &trial->n_written, err);
}

int trial_run(struct rig *rig, enum probe_kind kind, struct trial *trial, struct error *err)
{
	const double before = loop_time(NO_MARKER);
	struct settings settings;
	int status = rig_arm(rig, kind, &settings, err);

	if (!status)
		status = loop_record(rig, kind, settings.instance, trial, err);
	if (rig_disarm(rig, &settings, err))
		return -ENOTRECOVERABLE;
	trial->bare_ns = (before + loop_time(NO_MARKER)) / 2;
	trial->n_expected = BATCHES * BATCH_CALLS * kind_events_per_call(kind);
	return status;
}
