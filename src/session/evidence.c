// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/evidence.h"

#include <pthread.h>

#include "base/array.h"
#include "base/parallel.h"
#include "clock/check.h"
#include "vm/packets.h"

#define CHUNK_EVENTS 2048
#define MAX_OFFENDERS_PER_VCPU 1000

void evidence_gather(struct evidence *evidence, const struct session *session,
		     struct machine *guest)
{
	struct packet_log *packets = packet_log_new(machine_formats(guest), false);
	const struct dat_observer packet_reader = packet_log_observer(packets);

	*evidence = (struct evidence){session, guest, machine_n_vcpus(guest),
				      .threads = g_ptr_array_new()};
	evidence->stored = g_new0(struct stored_times, evidence->n_vcpus);
	stored_times_read(evidence->stored, guest, packets ? &packet_reader : NULL, NULL);
	evidence->has_packets = packets && !packet_log_is_empty(packets);
	packet_log_free(packets);

	ptr_array_for_each(struct vm_thread, thread, guest->host->vms->threads)
		if (thread->has_kvm_events)
			g_ptr_array_add(evidence->threads, thread);
	evidence->verdicts = g_new0(struct verdicts, guest->host->vms->threads->len);
}

void evidence_keep_threads(struct evidence *evidence, const int32_t *tids)
{
	g_ptr_array_set_size(evidence->threads, 0);
	ptr_array_for_each(struct vm_thread, thread, evidence->guest->host->vms->threads)
		for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
			if (thread->tid == tids[vcpu])
				g_ptr_array_add(evidence->threads, thread);
}

void evidence_forget_nominal(struct evidence *evidence)
{
	for (int vcpu = 0; evidence->nominal && vcpu < evidence->n_vcpus; vcpu++)
		g_free((void *)evidence->nominal[vcpu].at);
	g_clear_pointer(&evidence->nominal, g_free);
}

void evidence_clear(struct evidence *evidence)
{
	evidence_forget_nominal(evidence);
	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
		g_free(evidence->stored[vcpu].times.at);
	for (guint i = 0; i < evidence->guest->host->vms->threads->len; i++)
		verdicts_clear(&evidence->verdicts[i]);
	g_free(evidence->verdicts);
	g_free(evidence->stored);
	g_ptr_array_unref(evidence->threads);
}

/* Threads may ask at once, but for different host threads. */
const struct verdicts *evidence_verdicts(struct evidence *evidence, int32_t tid)
{
	const struct vm_host *vms = evidence->guest->host->vms;
	const struct vm_thread *thread = vm_host_thread(vms, tid);
	guint index;

	if (!thread || !g_ptr_array_find(vms->threads, thread, &index))
		return &no_verdicts;
	if (!evidence->verdicts[index].blind.at)
		evidence->verdicts[index] = verdicts_of(thread);
	return &evidence->verdicts[index];
}

/* As the reader does: corrected times never fall. Returns the last. */
static int64_t times_map(const struct clock_map *clock, int vcpu, const int64_t *stored, size_t n,
			 int64_t latest, int64_t *times)
{
	memcpy(times, stored, n * sizeof(*times));
	clock_map_apply_all(clock, vcpu, times, n, sizeof(*times));
	for (size_t i = 0; i < n; i++)
		times[i] = latest = MAX(latest, times[i]);
	return latest;
}

static void nominal_make(void *context, size_t vcpu)
{
	struct evidence *evidence = context;
	const struct clock_map clock =
		machine_own_clock(evidence->session, evidence->guest, OWN_NOMINAL);
	const size_t n = evidence->stored[vcpu].times.n;
	int64_t *times = huge_new(int64_t, n);

	if (n)
		times_map(&clock, (int)vcpu, evidence->stored[vcpu].times.at, n, INT64_MIN, times);
	evidence->nominal[vcpu] = (struct clock_events){times, n};
}

const struct clock_events *evidence_nominal(struct evidence *evidence)
{
	if (!evidence->nominal) {
		evidence->nominal = g_new0(struct clock_events, evidence->n_vcpus);
		parallel_for(evidence->n_vcpus, nominal_make, NULL, evidence);
	}
	return evidence->nominal;
}

/* Keeps one offender in each chunk, which spreads them over the trace, and all while few. */
static void offenders_add(GArray *offenders, int vcpu, struct clock_gaps gaps, const int64_t *times,
			  size_t n)
{
	size_t indexes[MAX_OFFENDERS_PER_VCPU];
	const size_t room = MAX((int)G_N_ELEMENTS(indexes) - (int)offenders->len, 1);
	const size_t found = clock_count_outside(gaps, times, n, sizeof(*times), indexes, room);

	for (size_t i = 0; i < MIN(found, room); i++) {
		const struct offender offender = {vcpu, times[indexes[i]]};

		g_array_append_val(offenders, offender);
	}
}

static struct check judge(struct evidence *evidence, int vcpu, int32_t tid,
			  const struct clock_map *clock, uint64_t enough, GArray *offenders)
{
	const struct verdicts *verdicts = evidence_verdicts(evidence, tid);
	const struct stored_times *stored = &evidence->stored[vcpu];
	int64_t times[CHUNK_EVENTS], latest = INT64_MIN;
	struct check sum = {0};

	for (size_t done = 0; done < stored->times.n && sum.outside < enough;
	     done += CHUNK_EVENTS) {
		const size_t n = MIN(CHUNK_EVENTS, stored->times.n - done);

		latest = times_map(clock, vcpu, stored->times.at + done, n, latest, times);

		const struct check check = verdicts_judge(verdicts, times, n, sizeof(*times));

		sum.checked += check.checked;
		sum.outside += check.outside;
		if (check.outside && offenders)
			offenders_add(offenders, vcpu, verdicts->gaps, times, n);
	}
	return sum;
}

struct check evidence_judge(struct evidence *evidence, int vcpu, int32_t tid,
			    const struct clock_map *clock, uint64_t enough)
{
	return judge(evidence, vcpu, tid, clock, enough, NULL);
}

struct checking {
	struct evidence *evidence;
	struct clock_map clock;
	bool as_recorded, as_applied;
	GArray **offenders; /* by vCPU */
};

static void vcpu_check(void *context, size_t index)
{
	struct checking *job = context;
	struct vcpu_alignment *vcpu = &job->evidence->guest->alignment.vcpus[index];

	job->offenders[index] = g_array_new(FALSE, FALSE, sizeof(struct offender));

	const struct check check =
		judge(job->evidence, (int)index, vcpu->tid, &job->clock, UINT64_MAX,
		      job->as_applied ? job->offenders[index] : NULL);

	if (job->as_recorded)
		vcpu->recorded = check;
	if (job->as_applied)
		vcpu->applied = check;
}

static void vcpu_check_finish(void *context, size_t index)
{
	struct checking *job = context;
	g_autoptr(GArray) found = job->offenders[index];

	if (job->as_applied)
		g_array_append_vals(job->evidence->guest->alignment.offenders, found->data,
				    found->len);
}

struct check evidence_check(struct evidence *evidence, enum own_clock own, bool as_applied)
{
	struct alignment *alignment = &evidence->guest->alignment;
	g_autofree GArray **offenders = g_new(GArray *, evidence->n_vcpus);
	struct checking job = {evidence, machine_own_clock(evidence->session, evidence->guest, own),
			       own == OWN_RECORDED, as_applied, offenders};

	if (as_applied) {
		g_clear_pointer(&alignment->offenders, g_array_unref);
		alignment->offenders = g_array_new(FALSE, FALSE, sizeof(struct offender));
	}
	parallel_for(evidence->n_vcpus, vcpu_check, vcpu_check_finish, &job);
	return alignment_check(alignment, !as_applied);
}

/* NULL if the file can have none. */
static struct packet_log *packets_read(struct machine *machine, bool is_host,
				       const struct clock_map *clock)
{
	struct packet_log *log = packet_log_new(machine_formats(machine), is_host);
	const struct dat_observer observer = packet_log_observer(log);
	g_autoptr(GArray) losses = NULL;

	if (!log)
		return NULL;
	machine_observe(machine, clock, &observer, &losses);
	packet_log_finish(log, losses);
	return log;
}

/* Its guests may ask at once, and its file is the long one. */
static const struct packet_log *host_packets(struct machine *host)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!host->packets)
		host->packets = packets_read(host, true, &host->clock);

	const struct packet_log *log = host->packets;

	pthread_mutex_unlock(&lock);
	return log;
}

void evidence_estimate_vsock(const struct evidence *evidence, struct clock_vsock_fit *fit)
{
	struct machine *guest = evidence->guest;
	const struct packet_log *other = evidence->has_packets ? host_packets(guest->host) : NULL;

	clock_vsock_fit_clear(fit);
	fit->status = CLOCK_VSOCK_NO_PROBES;
	if (!other)
		return;

	const struct clock_map nominal = machine_own_clock(evidence->session, guest, OWN_NOMINAL);
	struct packet_log *own = packets_read(guest, false, &nominal);
	g_autoptr(GArray) pairs = packet_logs_pair(other, own);

	clock_vsock_measure((const struct clock_connection *)pairs->data, pairs->len, fit);
	packet_log_free(own);
}
