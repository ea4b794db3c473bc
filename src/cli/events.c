// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark events: the merged, corrected listing. */
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/cli.h"
#include "out/json.h"

#define TASK_WIDTH 16
#define EVENT_WIDTH 22

struct listing {
	GArray *sources; /* struct dat_source */
	int name_width;
	GString *line;
	GHashTable *gaps; /* JSON only: the marks that wait for their CPU's next event */
};

static void append_text(GString *line, const char *text)
{
	text_append_escaped(line, text, strlen(text));
}

static void pad_to(GString *line, size_t length)
{
	while (line->len < length)
		g_string_append_c(line, ' ');
}

static char *source_label(const struct dat_source *source)
{
	const struct machine *machine = source->owner;
	const char *buffer = source->buffer->name;

	return g_strjoin(":", machine->name, *buffer ? buffer : NULL, NULL);
}

static const char *event_name(const struct dat_event *event)
{
	const char *name = dat_formats_name(machine_formats(event->run->source->owner), event->id);

	return name ? name : "unknown/unknown";
}

/* Further lines of an event, such as a stack trace's, are indented, so none can pose as one. */
static void append_info(GString *line, const char *info)
{
	for (;;) {
		const size_t length = strcspn(info, "\n");

		text_append_escaped(line, info, length);
		if (!info[length])
			break;
		g_string_append(line, "\n\t");
		info += length + 1;
	}
}

static void print_text(struct listing *listing, const struct dat_event *event)
{
	const struct dat_source *source = event->run->source;
	struct machine *machine = source->owner;
	const char *task = dat_tasks_name(machine->tasks, event->pid);
	GString *line = g_string_truncate(listing->line, 0);
	char time[TIME_TEXT_SIZE], place[2 * TIME_TEXT_SIZE + 16];

	append_text(line, machine->name);
	if (*source->buffer->name)
		append_text(g_string_append_c(line, ':'), source->buffer->name);
	pad_to(line, listing->name_width + 1 + TASK_WIDTH - MIN(strlen(task), TASK_WIDTH));
	append_text(line, task);
	g_snprintf(place, sizeof(place), "-%-7d [%03d] %15s: ", event->pid, event->run->cpu,
		   time_format(event->ts, machine->in_ticks, time));
	g_string_append(line, place);
	if (event->id != DAT_EVENT_LOST) {
		const size_t start = line->len;

		append_text(line, strchr(event_name(event), '/') + 1);
		pad_to(g_string_append(line, ": "), start + EVENT_WIDTH);
		append_info(line, dat_printer_info(machine_printer(machine), event));
	} else if (event->size) {
		g_string_append_printf(line, "[%u EVENTS DROPPED]", event->size);
	} else {
		g_string_append(line, "[EVENTS DROPPED]");
	}
	g_string_append_c(line, '\n');
	fwrite(line->str, 1, line->len, stdout);
}

static void print_json(struct listing *listing, const struct dat_event *event)
{
	const struct dat_source *source = event->run->source;
	struct machine *machine = source->owner;
	const size_t index = source - (const struct dat_source *)listing->sources->data;
	void *lane = GSIZE_TO_POINTER(index * DAT_MAX_CPUS + event->run->cpu), *lost = NULL;
	const bool after_gap = g_hash_table_steal_extended(listing->gaps, lane, NULL, &lost);

	if (event->id == DAT_EVENT_LOST) {
		const bool counted = event->size && (lost || !after_gap);

		g_hash_table_insert(
			listing->gaps, lane,
			GSIZE_TO_POINTER(counted ? GPOINTER_TO_SIZE(lost) + event->size : 0));
		return;
	}

	json_object *object = json_object_new_object();

	json_put(object, "machine", json_text(machine->name));
	if (*source->buffer->name)
		json_put(object, "buffer", json_text(source->buffer->name));
	json_put_int(object, "cpu", event->run->cpu);
	json_put_int(object, "ts", event->ts);
	if (machine->in_ticks)
		json_put(object, "unit", json_unit(true));
	json_put_int(object, "pid", event->pid);
	json_put(object, "task", json_text(dat_tasks_name(machine->tasks, event->pid)));
	json_put(object, "event", json_text(event_name(event)));
	json_put(object, "info", json_text(dat_printer_info(machine_printer(machine), event)));
	if (after_gap)
		json_put(object, "lost_before",
			 lost ? json_object_new_uint64((uintptr_t)lost) : NULL);
	json_print(object, false);
}

static void add_machine(struct listing *listing, const struct invocation *call,
			struct machine *machine)
{
	for (guint i = 0; i < machine->file->buffers->len; i++) {
		g_autofree char *label = source_label(&machine->sources[i]);

		g_array_append_val(listing->sources, machine->sources[i]);
		listing->name_width = MAX(listing->name_width, (int)strlen(label));
	}
	if (machine->in_ticks && !call->json)
		text_complain("%s: times are in ticks; --tsc-khz gives the rate",
			      machine->file->path);
}

static int events_run(struct invocation *call, G_GNUC_UNUSED struct error *err)
{
	const struct session_options *options = &call->session->options;
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct dat_source));
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GHashTable) gaps = g_hash_table_new(NULL, NULL);
	struct listing listing = {.sources = sources, .line = line, .gaps = gaps};
	struct dat_batch batch;

	cli_read(call->session,
		 WANT_CENSUS | (options->clock == CLOCK_MODE_REFINED ? WANT_ALIGNMENT : 0));
	ptr_array_for_each(struct machine, machine, call->session->machines)
		if (!call->guest || machine == call->guest)
			add_machine(&listing, call, machine);

	struct dat_merge *merge = dat_merge_new((struct dat_source *)sources->data, sources->len);

	dat_formats_lock();
	dat_merge_set_range(merge, options->from, options->to);
	while (!ferror(stdout) && dat_merge_next(merge, &batch)) {
		for (size_t i = 0; i < batch.n_events; i++)
			(call->json ? print_json : print_text)(&listing, batch.events[i]);
		if (!isatty(STDOUT_FILENO))
			progress_show("listing", "events", dat_merge_progress(merge));
	}
	dat_formats_unlock();
	progress_clear();
	dat_merge_free(merge);
	return 0;
}

const struct command events_command = {
	.name = "events",
	.summary = "List the events of all machines in time order, on the host's clock.",
	.run = events_run,
};
