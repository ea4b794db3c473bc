// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/tracks.h"

#include "base/array.h"
#include "out/counters.h"
#include "out/phrases.h"
#include "out/spans.h"
#include "session/vcpus.h"
#include "vm/stalls.h"

struct tracks {
	const struct export_job *job;
	struct trace_writer writer;
	GArray *stalls; /* by rising start */
};

static void track_begin(struct tracks *tracks, const char *kind, int number, const char *subject)
{
	g_autofree char *name = g_strdup_printf("%s %d%s", kind, number, subject);

	trace_track(&tracks->writer, name);
}

static bool goes_on(const struct tracks *tracks)
{
	return !tracks->writer.spool->status;
}

/* Every VM has a thread called "CPU 0/KVM", so those go by their VM's name. */
static char *task_label(const struct machine *machine, int32_t pid)
{
	const struct vcpu *vcpu = machine->vms ? vcpu_of_thread(machine->vms, pid) : NULL;

	if (pid == TASK_UNKNOWN)
		return g_strdup("unknown");
	return vcpu ? g_strdup_printf("%s vCPU %d", vcpu->guest, vcpu->number)
		    : g_strdup_printf("%s-%d", dat_tasks_last_name(machine->tasks, pid), pid);
}

static void task_write(struct tracks *tracks, struct phrases *labels, const struct machine *machine,
		       int32_t pid, struct time_range time)
{
	GString *label = phrase_for(labels, (struct key){{pid}});

	if (!label->len) {
		g_autofree char *name = task_label(machine, pid);
		json_object *args = pid == TASK_UNKNOWN ? NULL : json_object_new_object();

		if (args)
			json_put_int(args, "task_pid", pid);
		trace_label(label, "task", name, args);
	}
	if (range_overlap(tracks->writer.range, time.from, time.to))
		trace_slice(&tracks->writer, time.from, time.to, label);
}

static bool is_on_timeline(const struct session *session, const struct machine *machine)
{
	return machine == session->reference ||
	       (session->options.clock != CLOCK_MODE_RAW && machine_is_aligned(machine));
}

/* An idle CPU has no slice. */
static void cpu_write(struct tracks *tracks, const struct machine *machine, int cpu)
{
	const struct timeline *line = is_on_timeline(tracks->job->session, machine)
					      ? timelines_cpu(machine->timelines, cpu)
					      : NULL;
	const struct time_range range = tracks->writer.range;
	/* Runs leave out their machine's OFFSET, but the outermost one's is part of the timeline.
	 */
	const int64_t shift = machine->host ? 0 : machine->offset;
	struct phrases labels = phrases_new();
	struct time_range time = {range.from, range.from};

	track_begin(tracks, "CPU", cpu, " tasks");
	if (!line)
		task_write(tracks, &labels, machine, TASK_UNKNOWN, range);
	for (size_t i = line ? timeline_run_at(line, range.from - shift) : 0;
	     line && i < line->runs.n && time.to < range.to && goes_on(tracks); i++) {
		const int32_t pid = line->runs.at[i].pid;

		while (i + 1 < line->runs.n && line->runs.at[i + 1].pid == pid)
			i++;
		time.from = time.to;
		time.to = i + 1 < line->runs.n ? MAX(line->runs.at[i + 1].start + shift, time.from)
					       : range.to;
		if (pid)
			task_write(tracks, &labels, machine, pid, time);
	}
	phrases_clear(&labels);
}

static void put_text(json_object *args, const char *key, const char *text)
{
	if (text)
		json_put(args, key, trace_text(text));
}

static void state_label(GString *label, const struct vcpu *vcpu, const struct span *span)
{
	json_object *args = span->host_cpu == HOLDER_UNKNOWN ? NULL : json_object_new_object();

	if (args) {
		g_autofree char *holder = span->holder == HOLDER_UNKNOWN
						  ? NULL
						  : task_label(vcpu->host_machine, span->holder);

		json_put_int(args, "host_cpu", span->host_cpu);
		put_text(args, "part", span_part(vcpu, span));
		put_text(args, "holder", holder);
		if (holder)
			json_put_int(args, "holder_tid", span->holder);
	}
	trace_label(label, "state", vm_state_name(span->state), args);
}

static void states_write(struct tracks *tracks, const struct vcpu *vcpu)
{
	struct span_walk walk = span_walk_begin(vcpu, tracks->writer.range);
	struct phrases labels = phrases_new();

	track_begin(tracks, "vCPU", vcpu->number, " state");
	for (struct span span; goes_on(tracks) && span_walk_next(&walk, &span);) {
		GString *label = phrase_for(&labels, span_key(&span));

		if (!label->len)
			state_label(label, vcpu, &span);
		trace_slice(&tracks->writer, span.start, span.end, label);
	}
	phrases_clear(&labels);
}

static void exit_label(GString *label, const struct vcpu *vcpu, size_t exit)
{
	g_autofree char *reason = vcpu_exit_reason(vcpu, exit);
	g_autofree char *detail = vcpu_exit_detail(vcpu, exit);
	const bool complete = vcpu->thread->exits.at[exit].complete;
	json_object *args = detail || !complete ? json_object_new_object() : NULL;

	put_text(args, "detail", detail);
	if (!complete)
		json_put(args, "complete", json_object_new_boolean(false));
	trace_label(label, "exit", reason, args);
}

static void exits_write(struct tracks *tracks, const struct vcpu *vcpu)
{
	const struct vm_thread *thread = vcpu->thread;
	const struct time_range range = tracks->writer.range;
	const size_t first = vm_thread_exits_before(thread, range.from),
		     end = vm_thread_exits_before(thread, range.to + 1);
	struct phrases labels = phrases_new();

	track_begin(tracks, "vCPU", vcpu->number, " exits");
	/* The one before the range may reach into it. */
	for (size_t i = MAX(first, 1) - 1; i < end && goes_on(tracks); i++) {
		const struct vm_exit *exit = &thread->exits.at[i];
		const int64_t until = thread->intervals.at[vm_exit_end(thread, i)].start;
		GString *label = phrase_for(&labels, (struct key){{exit->site, exit->complete}});

		if (!label->len)
			exit_label(label, vcpu, i);
		if (i >= first || until > range.from)
			trace_slice(&tracks->writer, vm_exit_time(thread, i), until, label);
	}
	phrases_clear(&labels);
}

static void stall_write(struct tracks *tracks, const struct stall *stall)
{
	struct blame blame = stall_blame(stall);
	g_autofree char *victim = vcpu_guest_task_label(stall->vcpu, stall->guest_pid);
	g_autofree char *reason = vcpu_exit_reason(stall->vcpu, stall->exit);
	g_autofree char *culprit = stall_culprit_label(stall, &blame);
	g_autofree char *name = g_strconcat("stall: ", vm_state_name(stall_cause(stall)), NULL);
	g_autoptr(GString) label = g_string_new(NULL);
	json_object *args = json_object_new_object();

	json_put_int(args, tracks->job->session->reference->in_ticks ? "lost_ticks" : "lost_ns",
		     stall->duration);
	json_put(args, "complete", json_object_new_boolean(stall_is_complete(stall)));
	put_text(args, "guest_task", victim);
	put_text(args, "exit_reason", reason);
	put_text(args, "taken_by", culprit);
	trace_label(label, "stall", name, args);
	trace_slice(&tracks->writer, stall->resumed, stall->end, label);
	blame_clear(&blame);
}

static void vcpu_write(struct tracks *tracks, const struct vcpu *vcpu)
{
	states_write(tracks, vcpu);
	exits_write(tracks, vcpu);
	track_begin(tracks, "vCPU", vcpu->number, " stalls");
	array_for_each(const struct stall, stall, tracks->stalls)
		if (stall->vcpu == vcpu && goes_on(tracks))
			stall_write(tracks, stall);
	counters_write_steal(&tracks->writer, vcpu);
	tracks->writer.spool->fraction += 1.0 / tracks->job->vcpus->len;
}

/* `machine` is NULL for a VM that was not traced. Each CPU is followed by its vCPU. */
static void process_write(struct tracks *tracks, const char *name, const struct machine *machine)
{
	const struct session *session = tracks->job->session;
	const int n_cpus = machine ? machine->file->n_cpus : 0;
	g_autofree char *title =
		g_strconcat(name, session->reference->in_ticks ? " (times are ticks)" : "", NULL);
	int cpu = 0;

	trace_process(&tracks->writer, title);
	ptr_array_for_each(const struct vcpu, vcpu, tracks->job->vcpus) {
		if (strcmp(vcpu->guest, name) != 0)
			continue;
		while (cpu < n_cpus && cpu <= vcpu->number)
			cpu_write(tracks, machine, cpu++);
		vcpu_write(tracks, vcpu);
	}
	while (cpu < n_cpus)
		cpu_write(tracks, machine, cpu++);
	for (cpu = 0; cpu < n_cpus && machine->host && is_on_timeline(session, machine); cpu++)
		counters_write_offset(&tracks->writer, session, machine, cpu);
}

static bool lies_under(const struct machine *machine, const struct machine *top)
{
	while (machine && machine != top)
		machine = machine->host;
	return machine;
}

/* One guest comes with its hosts, whose CPUs show who took its time. */
static bool is_wanted(const struct export_job *job, const struct machine *machine)
{
	if (!job->guest)
		return true;

	const struct machine *guest = session_find(job->session, job->guest);
	const struct vcpu *untraced = job->vcpus->len ? job->vcpus->pdata[0] : NULL;

	return lies_under(guest || !untraced ? guest : untraced->host_machine, machine);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct stall *)a)->start, ((const struct stall *)b)->start);
}

/* A far bound, such as --from 0, would cost the times and the counters their precision. */
static struct time_range recorded_range(const struct session *session)
{
	const struct time_range asked = session_range(session);
	struct time_range recorded = {INT64_MAX, INT64_MIN};

	ptr_array_for_each(const struct machine, machine, session->machines)
		if (is_on_timeline(session, machine)) {
			recorded.from = MIN(recorded.from, machine->census.first_ts);
			recorded.to = MAX(recorded.to, machine->census.last_ts);
		}

	const int64_t from = CLAMP(recorded.from, asked.from, asked.to);

	return (struct time_range){from, CLAMP(recorded.to, from, asked.to)};
}

uint64_t tracks_write(const struct export_job *job, struct spool *spool)
{
	const struct session *session = job->session;
	const struct time_range range = recorded_range(session);
	const char *last = NULL;

	vcpus_index(job->vcpus);

	g_autoptr(GArray) stalls = stalls_longest(job->vcpus, range, job->n_stalls);
	struct tracks tracks = {job, trace_begin(spool, range, session->reference->in_ticks),
				stalls};

	g_array_sort(stalls, compare_starts);
	for (int depth = 0; depth < CLOCK_MAX_NESTING; depth++)
		ptr_array_for_each(const struct machine, machine, session->machines)
			if (machine_depth(machine) == depth && is_wanted(job, machine))
				process_write(&tracks, machine->name, machine);
	ptr_array_for_each(const struct vcpu, vcpu, job->vcpus) {
		if (!vcpu->guest_machine && vcpu->guest != last)
			process_write(&tracks, vcpu->guest, NULL);
		last = vcpu->guest;
	}
	trace_end(&tracks.writer);
	return tracks.writer.n_slices;
}
