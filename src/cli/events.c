// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark events: the merged, corrected listing. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/lines.h"
#include "dat/call_depth.h"
#include "session/names.h"

/* The text of this many events stays in a core's cache. */
#define PIECE_EVENTS 1024

struct listing {
	bool json;
	size_t name_width;
	GArray *sources;	/* struct dat_source */
	GPtrArray *call_depths; /* by source */
	GHashTable *gaps;	/* the marks that wait for their CPU's next event */

	struct dat_batch batch;
	GArray *contexts;  /* struct line_context, by event */
	GPtrArray *pieces; /* GString */
	GPtrArray *idle_writers;
	pthread_mutex_t lock;
};

static struct line_context context_of(struct listing *listing, const struct dat_event *event)
{
	const size_t index = event->run->source - (const struct dat_source *)listing->sources->data;
	struct dat_call_depths *depths = listing->call_depths->pdata[index];
	struct line_context context = {.call_depth = depths ? dat_call_depth(depths, event) : 0};

	if (!listing->json)
		return context;

	void *lane = GSIZE_TO_POINTER(index * DAT_MAX_CPUS + event->run->cpu), *lost = NULL;

	context.after_gap = g_hash_table_size(listing->gaps) &&
			    g_hash_table_steal_extended(listing->gaps, lane, NULL, &lost);
	context.n_lost = GPOINTER_TO_SIZE(lost);
	if (event->id == DAT_EVENT_LOST) {
		const bool counted = event->size && (lost || !context.after_gap);

		g_hash_table_insert(listing->gaps, lane,
				    GSIZE_TO_POINTER(counted ? context.n_lost + event->size : 0));
	}
	return context;
}

static void piece_word(void *data, size_t index)
{
	struct listing *listing = data;
	GString *out = g_string_truncate(listing->pieces->pdata[index], 0);
	const size_t end = MIN((index + 1) * PIECE_EVENTS, listing->batch.n_events);
	GPtrArray *idle = listing->idle_writers;

	pthread_mutex_lock(&listing->lock);
	struct line_writer *writer = idle->len
					     ? g_ptr_array_steal_index(idle, idle->len - 1)
					     : line_writer_new(listing->json, listing->name_width);
	pthread_mutex_unlock(&listing->lock);

	for (size_t i = index * PIECE_EVENTS; i < end; i++)
		line_append(writer, out, listing->batch.events[i],
			    g_array_index(listing->contexts, struct line_context, i));

	pthread_mutex_lock(&listing->lock);
	g_ptr_array_add(idle, writer);
	pthread_mutex_unlock(&listing->lock);
}

static void piece_write(void *data, size_t index)
{
	const GString *text = ((const struct listing *)data)->pieces->pdata[index];

	fwrite(text->str, 1, text->len, stdout);
}

static void batch_list(struct listing *listing)
{
	const struct dat_batch batch = listing->batch;
	const size_t n_pieces = (batch.n_events + PIECE_EVENTS - 1) / PIECE_EVENTS;

	g_array_set_size(listing->contexts, batch.n_events);
	for (size_t i = 0; i < batch.n_events; i++)
		g_array_index(listing->contexts, struct line_context, i) =
			context_of(listing, batch.events[i]);
	while (listing->pieces->len < n_pieces)
		g_ptr_array_add(listing->pieces, g_string_new(NULL));
	parallel_for(n_pieces, piece_word, piece_write, listing);
}

static void add_machine(struct listing *listing, struct machine *machine)
{
	for (guint i = 0; i < machine->file->buffers->len; i++) {
		g_autofree char *label = source_label(&machine->sources[i]);

		g_array_append_val(listing->sources, machine->sources[i]);
		g_ptr_array_add(listing->call_depths, dat_call_depths_new(machine_formats(machine),
									  machine->file->n_cpus));
		listing->name_width = MAX(listing->name_width, strlen(label));
	}
	if (machine->in_ticks && !listing->json)
		text_complain("%s: times are in ticks; --tsc-khz gives the rate",
			      machine->file->path);
}

static void string_free(void *string)
{
	g_string_free(string, TRUE);
}

static int events_run(struct invocation *call, G_GNUC_UNUSED struct error *err)
{
	const struct session_options *options = &call->session->options;
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct dat_source));
	g_autoptr(GArray) contexts = g_array_new(FALSE, FALSE, sizeof(struct line_context));
	g_autoptr(GPtrArray) depths =
		g_ptr_array_new_with_free_func((GDestroyNotify)dat_call_depths_free);
	g_autoptr(GPtrArray) writers =
		g_ptr_array_new_with_free_func((GDestroyNotify)line_writer_free);
	g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(string_free);
	g_autoptr(GHashTable) gaps = g_hash_table_new(NULL, NULL);
	struct listing listing = {.json = call->json,
				  .sources = sources,
				  .call_depths = depths,
				  .gaps = gaps,
				  .contexts = contexts,
				  .pieces = pieces,
				  .idle_writers = writers,
				  .lock = PTHREAD_MUTEX_INITIALIZER};

	if (options->clock == CLOCK_MODE_REFINED)
		cli_read(call->session, WANT_CENSUS | WANT_ALIGNMENT);
	ptr_array_for_each(struct machine, machine, call->session->machines)
		if (!call->guest || machine == call->guest) {
			machine_learn_names(machine, options->from, options->to);
			add_machine(&listing, machine);
		}

	struct dat_merge *merge = dat_merge_new((struct dat_source *)sources->data, sources->len);

	dat_merge_set_range(merge, options->from, options->to);
	while (!ferror(stdout) && dat_merge_next(merge, &listing.batch)) {
		batch_list(&listing);
		if (!isatty(STDOUT_FILENO))
			progress_show("listing", "events", dat_merge_progress(merge));
	}
	progress_clear();
	dat_merge_free(merge);
	return 0;
}

const struct command events_command = {
	.name = "events",
	.summary = "List the events of all machines in time order, on the host's clock.",
	.run = events_run,
};
