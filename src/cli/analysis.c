// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/analysis.h"

#include "base/array.h"
#include "cli/table.h"
#include "session/verdict.h"

/* A guest whose trace misses more than this part of the range gets a note. */
#define NOTEWORTHY_SHARE 0.1

static int select_vcpus(const char *guest, struct analysis *analysis, const struct session *session,
			struct error *err)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const char *last = NULL;

	ptr_array_for_each(struct vcpu, vcpu, analysis->all) {
		if (!guest || !strcmp(vcpu->guest, guest))
			g_ptr_array_add(analysis->vcpus, vcpu);
		if (vcpu->guest != last)
			g_string_append_printf(names, "%s%s", last ? ", " : "", vcpu->guest);
		last = vcpu->guest;
	}
	if (!guest || analysis->vcpus->len || session_find(session, guest))
		return 0;
	return error_set(err, -EINVAL, "there is no guest \"%s\"; the VMs are: %s", guest,
			 last ? names->str : "none");
}

static void warn_of_wrong_clocks(const struct session *session, GPtrArray *warnings)
{
	ptr_array_for_each(const struct machine, guest, session->machines) {
		if (!machine_is_aligned(guest) || session->options.clock == CLOCK_MODE_RAW ||
		    !alignment_check(&guest->alignment, false).outside)
			continue;

		struct verdict verdict = verdict_of(session, guest);

		g_ptr_array_add(warnings, g_strdup_printf("%s: its tasks may be wrongly named. %s",
							  guest->file->path, verdict.sentence));
		verdict_clear(&verdict);
	}
}

static int count_events(struct invocation *call, struct analysis *analysis, struct error *err)
{
	const char *path = call->request.overhead;
	const int status = calibration_read(path, &analysis->calibration, err);

	if (status)
		return status;
	analysis->tally = tally_new(call->session, analysis->vcpus, &cli_progress);
	progress_clear();
	estimate_add_warnings(&analysis->calibration, path, call->session, analysis->tally,
			      call->opened.warnings);
	return 0;
}

int analysis_open(struct invocation *call, unsigned wants, struct analysis *analysis,
		  struct error *err)
{
	struct session *session = call->session;

	*analysis = (struct analysis){.session = session};
	analysis->all = session_vcpus(session, wants, &cli_progress);
	progress_clear();
	analysis->vcpus = g_ptr_array_new();
	analysis->range = session_range(session);
	analysis->in_ticks = session->reference->in_ticks;
	session_add_advice(session, call->opened.warnings);
	warn_of_wrong_clocks(session, call->opened.warnings);

	const int status = select_vcpus(call->request.guest, analysis, session, err);

	return status || !call->request.overhead ? status : count_events(call, analysis, err);
}

void analysis_clear(struct analysis *analysis)
{
	tally_free(analysis->tally);
	g_ptr_array_unref(analysis->vcpus);
	g_ptr_array_unref(analysis->all);
}

json_object *analysis_json(const struct analysis *analysis)
{
	json_object *root = json_object_new_object();

	json_put(root, "unit", json_unit(analysis->in_ticks));
	json_put_int(root, "from", analysis->range.from);
	json_put_int(root, "to", analysis->range.to);
	return root;
}

void analysis_print_range(const struct analysis *analysis)
{
	char from[TIME_TEXT_SIZE], to[TIME_TEXT_SIZE];

	print_line("%s, from %s to %s%s",
		   analysis_duration(analysis, analysis->range.to - analysis->range.from).text,
		   time_format(analysis->range.from, analysis->in_ticks, from),
		   time_format(analysis->range.to, analysis->in_ticks, to),
		   analysis->in_ticks ? "; all times are in ticks (t), see --tsc-khz" : "");
	ptr_array_for_each(const struct machine, guest, analysis->session->machines) {
		const struct census *census = &guest->census;
		const struct time_range range = analysis->range;

		if (guest->host && machine_is_aligned(guest) &&
		    census->first_ts <= census->last_ts &&
		    (double)range_overlap(range, census->first_ts, census->last_ts) <
			    (1 - NOTEWORTHY_SHARE) * (double)(range.to - range.from))
			print_line("%s's tasks are known only from %s to %s", guest->name,
				   time_format(census->first_ts, analysis->in_ticks, from),
				   time_format(census->last_ts, analysis->in_ticks, to));
	}
}

void analysis_print_nothing(const struct analysis *analysis, const char *finding)
{
	const bool lacks_host =
		!analysis->vcpus->len && analysis->session->reference->role == MACHINE_GUEST;

	print_line("%s", lacks_host ? "Only the host's trace shows vCPUs, and it is not loaded."
				    : finding);
}

json_object *json_append_vcpu(json_object *array, const struct vcpu *vcpu)
{
	json_object *object = json_append_object(array);

	json_put(object, "guest", json_text(vcpu->guest));
	json_put_int(object, "vcpu", vcpu->number);
	json_put_int(object, "host_tid", vcpu->thread->tid);
	return object;
}

void json_put_guest_task(json_object *object, const struct vcpu *vcpu, int32_t pid)
{
	json_put_known(object, "guest_pid", pid != TASK_UNKNOWN, pid);
	json_put(object, "guest_task", json_text(vcpu_guest_task_name(vcpu, pid)));
}

static void append_culprit(json_object *array, const struct culprit *culprit)
{
	json_object *object = json_append_object(array);

	json_put_int(object, "tid", culprit->tid);
	json_put(object, "task", json_text(culprit->task));
	json_put_int(object, "ns", culprit_ns(culprit));
	json_put_int(object, "preempted_ns", culprit->preempted_ns);
	json_put_int(object, "waiting_ns", culprit->waiting_ns);
	if (!culprit->vcpu)
		return;
	json_put(object, "guest", json_text(culprit->vcpu->guest));
	json_put_int(object, "vcpu", culprit->vcpu->number);

	json_object *tasks = json_put_array(object, "guest_tasks");

	array_for_each(const struct task_time, task, culprit->guest_tasks) {
		json_object *row = json_append_object(tasks);

		json_put_guest_task(row, culprit->vcpu, task->pid);
		json_put_int(row, "ns", task->ns);
	}
}

void json_put_blame(json_object *object, const char *key, const struct vcpu *vcpu,
		    const struct blame *blame)
{
	const unsigned known = vm_host_known_states(vcpu->host);
	json_object *culprits = json_put_array(object, key);

	array_for_each(const struct culprit, culprit, blame->culprits)
		append_culprit(culprits, culprit);
	json_put_known(object, "throttled_ns", state_in(STATE_PREEMPTED, known),
		       blame->throttled_ns);
	json_put_known(object, "wakeup_latency_ns", state_in(STATE_WAITING, known),
		       blame->wakeup_latency_ns);
	json_put_known(object, "unattributed_ns", state_in(STATE_PREEMPTED, known),
		       blame->unattributed_ns);
}

void json_put_states(json_object *object, const struct vcpu *vcpu, const struct state_times *times)
{
	static const struct {
		const char *key;
		unsigned states;
	} keys[] = {
		{"guest_ns", STATE_BIT(STATE_GUEST)},
		{"hypervisor_ns", STATES_HYPERVISOR},
		{"preempted_ns", STATE_BIT(STATE_PREEMPTED)},
		{"waiting_ns", STATE_BIT(STATE_WAITING)},
		{"idle_ns", STATE_BIT(STATE_IDLE)},
		{"blocked_ns", STATE_BIT(STATE_BLOCKED)},
		{"outside_ns", STATE_BIT(STATE_OUTSIDE)},
		{"unknown_ns", STATE_BIT(STATE_UNKNOWN)},
	};
	json_object *parts = json_object_new_object();

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		json_put_known(object, keys[i].key, vm_host_tells(vcpu->host, keys[i].states),
			       state_times_sum(times, keys[i].states));
	json_put_known(parts, "kernel_ns", vm_host_tells(vcpu->host, STATE_BIT(STATE_KERNEL)),
		       times->ns[STATE_KERNEL]);
	json_put_known(parts, "user_ns", vm_host_tells(vcpu->host, STATE_BIT(STATE_USER)),
		       times->ns[STATE_USER]);
	json_put_known(parts, "polling_ns", vm_host_tells(vcpu->host, STATE_BIT(STATE_POLLING)),
		       times->ns[STATE_POLLING]);
	json_put(object, "hypervisor", parts);
}

void json_put_estimate(json_object *object, const struct estimate *estimate)
{
	json_object *tracing = estimate->counts.known ? json_object_new_object() : NULL;

	json_put(object, "tracing", tracing);
	if (!tracing)
		return;

	json_object *events = json_object_new_object(), *share = NULL;

	if (estimate->known && estimate->whole) {
		const double value = (double)estimate->ns / (double)estimate->whole;

		share = json_object_new_double_s(value, decimal_figure(value, 6, false).text);
	}
	json_put(tracing, "share", share);
	json_put_known(tracing, "ns", estimate->known, estimate->ns);
	json_put_known(tracing, "low_ns", estimate->known, estimate->low_ns);
	json_put_known(tracing, "high_ns", estimate->known, estimate->high_ns);
	json_put(tracing, "complete", json_object_new_boolean(estimate->complete));
	for (enum probe_kind kind = 0; kind < N_KINDS; kind++)
		json_put_int(events, probe_kind_name(kind), (int64_t)estimate->counts.n[kind]);
	json_put(tracing, "events", events);
}
