// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overhead/tally.h"

#include "base/array.h"

struct tally {
	const struct machine *host;
	GHashTable *threads; /* struct thread_events by tid */
	GArray *losses;
};

static enum probe_kind kind_by_name(const char *name)
{
	static const struct {
		const char *pattern;
		enum probe_kind kind;
	} names[] = {
		{"ftrace/function", KIND_FUNCTION}, {"ftrace/funcgraph_*", KIND_FUNCTION_GRAPH},
		{"ftrace/print", KIND_MARKER},	    {"ftrace/raw_data", KIND_MARKER},
		{"ftrace/*", KIND_OTHER},	    {"syscalls/*", KIND_SYSCALL},
		{"uprobes/*", KIND_OTHER},	    {"user_events*/*", KIND_OTHER},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_pattern_match_simple(names[i].pattern, name))
			return names[i].kind;
	return KIND_TRACEPOINT;
}

/* A probe's names are the user's choice, but its first field is the kernel's. */
static enum probe_kind kind_of(struct dat_formats *formats, const struct dat_event *event)
{
	const char *name = dat_formats_name(formats, event->id);
	enum probe_kind kind = name ? kind_by_name(name) : KIND_OTHER;

	dat_formats_lock();
	if (kind == KIND_TRACEPOINT && dat_formats_field(formats, event->id, "__probe_ip").size)
		kind = KIND_KPROBE;
	if (kind == KIND_TRACEPOINT && dat_formats_field(formats, event->id, "__probe_ret_ip").size)
		kind = KIND_KRETPROBE;
	dat_formats_unlock();
	return kind;
}

/* `kinds` has, by event id, the kind plus one; or 0 until it is known. */
static void batch_file(struct tally *tally, struct dat_batch batch, uint8_t *kinds)
{
	for (size_t i = 0; i < batch.n_events; i++) {
		const struct dat_event *event = batch.events[i];
		struct thread_events *thread =
			g_hash_table_lookup(tally->threads, GINT_TO_POINTER(event->pid));

		if (!thread || event->id == DAT_EVENT_LOST)
			continue;

		uint8_t *kind = &kinds[(uint16_t)event->id];

		if (G_UNLIKELY(!*kind))
			*kind = kind_of(tally->host->formats, event) + 1;
		*vector_push(&thread->times[*kind - 1]) = event->ts;
	}
}

static void thread_free(void *data)
{
	struct thread_events *thread = data;

	for (enum probe_kind kind = 0; kind < N_KINDS; kind++)
		g_free(thread->times[kind].at);
	g_free(thread);
}

struct tally *tally_new(const struct session *session, const GPtrArray *vcpus,
			const struct progress *progress)
{
	struct tally *tally = g_new0(struct tally, 1);
	struct dat_merge *merge = machine_merge(session->reference);
	g_autofree uint8_t *kinds = g_new0(uint8_t, UINT16_MAX + 1);
	bool cancelled = false;

	tally->host = session->reference;
	tally->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
	ptr_array_for_each(const struct vcpu, vcpu, vcpus)
		if (vcpu->host_machine == tally->host)
			g_hash_table_insert(tally->threads, GINT_TO_POINTER(vcpu->thread->tid),
					    g_new0(struct thread_events, 1));
	for (struct dat_batch batch; !cancelled && dat_merge_next(merge, &batch);) {
		batch_file(tally, batch, kinds);
		cancelled = !progress->report(progress->context, tally->host,
					      dat_merge_progress(merge));
	}
	tally->losses = g_array_copy((GArray *)dat_merge_losses(merge));
	dat_merge_free(merge);
	if (cancelled)
		g_clear_pointer(&tally, tally_free);
	return tally;
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
	g_hash_table_unref(tally->threads);
	g_array_unref(tally->losses);
	g_free(tally);
}

const struct thread_events *tally_thread(const struct tally *tally, const struct vcpu *vcpu)
{
	return vcpu->host_machine == tally->host
		       ? g_hash_table_lookup(tally->threads, GINT_TO_POINTER(vcpu->thread->tid))
		       : NULL;
}

struct event_counts tally_between(const struct tally *tally, const struct vcpu *vcpu,
				  struct time_range range)
{
	const struct thread_events *thread = tally_thread(tally, vcpu);
	struct event_counts counts = {.known = thread};

	for (enum probe_kind kind = 0; thread && kind < N_KINDS; kind++) {
		const int64_t *times = thread->times[kind].at;
		const size_t n = thread->times[kind].n;
		const size_t first = PARTITION_POINT(i, 0, n, times[i] < range.from);

		counts.n[kind] = PARTITION_POINT(i, first, n, times[i] <= range.to) - first;
	}
	/* On any CPU: the events that would tell where the thread ran may be among the lost. */
	array_for_each(const struct dat_loss, loss, tally->losses)
		if (range_overlap(range, loss->from, loss->until)) {
			counts.some_lost = true;
			break;
		}
	return counts;
}

struct event_counts tally_total(const struct tally *tally)
{
	struct event_counts counts = {.known = true, .some_lost = tally->losses->len};
	GHashTableIter each;
	void *thread;

	for (g_hash_table_iter_init(&each, tally->threads);
	     g_hash_table_iter_next(&each, NULL, &thread);)
		for (enum probe_kind kind = 0; kind < N_KINDS; kind++)
			counts.n[kind] += ((struct thread_events *)thread)->times[kind].n;
	return counts;
}
