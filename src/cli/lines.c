// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A line has a head, which says where and when, and a tail, which says what. Both recur, so each is
 * worded once and then copied, the head with the last digits of its time replaced.
 */
#include "cli/lines.h"

#include <inttypes.h>

#include "base/text.h"
#include "dat/memo.h"
#include "out/json.h"
#include "session/options.h"

#define TASK_WIDTH 16
#define EVENT_WIDTH 22
#define CALL_INDENT 3
#define FRACTION_DIGITS 9
#define HEAD_SLOTS 4093

struct head {
	const struct dat_source *source;
	int32_t pid, cpu;
	int64_t second;
	size_t time_end;
	GString *text;
};

struct own_printer {
	struct dat_formats *formats;
	struct dat_printer *printer;
};

struct line_writer {
	bool json;
	size_t name_width;
	struct dat_memo *tails; /* a tail's note is where its info starts */
	GString *tail;
	GHashTable *printers; /* by machine */
	struct head heads[HEAD_SLOTS];
};

static void own_printer_free(void *data)
{
	struct own_printer *own = data;

	dat_printer_free(own->printer);
	dat_formats_free(own->formats);
	g_free(own);
}

static struct dat_printer *printer_for(struct line_writer *writer, struct machine *machine)
{
	struct own_printer *own = g_hash_table_lookup(writer->printers, machine);

	if (!own) {
		own = g_new(struct own_printer, 1);
		own->formats = dat_formats_twin(machine->formats);
		own->printer = dat_printer_new(own->formats);
		g_hash_table_insert(writer->printers, machine, own);
	}
	return own->printer;
}

struct line_writer *line_writer_new(bool json, size_t name_width)
{
	struct line_writer *writer = g_new0(struct line_writer, 1);

	writer->json = json;
	writer->name_width = name_width;
	writer->tails = dat_memo_new();
	writer->tail = g_string_new(NULL);
	writer->printers = g_hash_table_new_full(NULL, NULL, NULL, own_printer_free);
	return writer;
}

void line_writer_free(struct line_writer *writer)
{
	for (size_t i = 0; i < HEAD_SLOTS; i++)
		if (writer->heads[i].text)
			g_string_free(writer->heads[i].text, TRUE);
	g_string_free(writer->tail, TRUE);
	dat_memo_free(writer->tails);
	g_hash_table_unref(writer->printers);
	g_free(writer);
}

char *source_label(const struct dat_source *source)
{
	const struct machine *machine = source->owner;
	const char *buffer = source->buffer->name;

	return g_strjoin(":", machine->name, *buffer ? buffer : NULL, NULL);
}

static void append_text(GString *line, const char *text)
{
	text_append_escaped(line, text, strlen(text));
}

static void pad_to(GString *line, size_t length)
{
	const size_t start = line->len;

	if (start < length)
		memset(g_string_set_size(line, length)->str + start, ' ', length - start);
}

/* Frees the object. */
static void append_members(GString *line, json_object *object)
{
	const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);

	text_append_json(line, text + 1, strlen(text) - 2);
	json_object_put(object);
}

/* Each returns where the time's digits end. */
static size_t text_head(GString *line, const struct dat_event *event, size_t name_width)
{
	const struct machine *machine = event->run->source->owner;
	const char *task = dat_tasks_name(machine->tasks, event->pid);
	g_autofree char *label = source_label(event->run->source);
	char time[TIME_TEXT_SIZE];

	append_text(line, label);
	pad_to(line, name_width + 1 + TASK_WIDTH - MIN(strlen(task), TASK_WIDTH));
	append_text(line, task);
	g_string_append_printf(line, "-%-7d [%03d] %15s: ", event->pid, event->run->cpu,
			       time_format(event->ts, machine->in_ticks, time));
	return line->len - strlen(": ");
}

static size_t json_head(GString *line, const struct dat_event *event)
{
	const struct dat_source *source = event->run->source;
	const struct machine *machine = source->owner;
	json_object *place = json_object_new_object(), *task = json_object_new_object();

	json_put(place, "machine", json_text(machine->name));
	if (*source->buffer->name)
		json_put(place, "buffer", json_text(source->buffer->name));
	json_put_int(place, "cpu", event->run->cpu);
	json_put_int(place, "ts", event->ts);
	append_members(g_string_append_c(line, '{'), place);

	const size_t time_end = line->len;

	if (machine->in_ticks)
		json_put(task, "unit", json_unit(true));
	json_put_int(task, "pid", event->pid);
	json_put(task, "task", json_text(dat_tasks_name(machine->tasks, event->pid)));
	append_members(g_string_append_c(line, ','), task);
	g_string_append_c(line, ',');
	return time_end;
}

static const struct head *head_of(struct line_writer *writer, const struct dat_event *event)
{
	const struct dat_run *run = event->run;
	const int64_t second = event->ts / NSEC_PER_SEC;
	struct head *head =
		&writer->heads[((uintptr_t)run->source + (uint32_t)event->pid * 67U + run->cpu) %
			       HEAD_SLOTS];

	/* An earlier time can have a sign, or fewer digits. */
	if (second > 0 && head->second == second && head->source == run->source &&
	    head->pid == event->pid && head->cpu == run->cpu) {
		char *digit = head->text->str + head->time_end;
		uint32_t fraction = event->ts % NSEC_PER_SEC;

#pragma GCC unroll 9
		for (int i = 0; i < FRACTION_DIGITS; i++, fraction /= 10)
			*--digit = (char)('0' + fraction % 10);
		return head;
	}

	GString *text = head->text ? g_string_truncate(head->text, 0) : g_string_new(NULL);
	const size_t time_end =
		writer->json ? json_head(text, event) : text_head(text, event, writer->name_width);

	*head = (struct head){run->source, event->pid, run->cpu, second, time_end, text};
	return head;
}

/* Each returns where the info starts. */
static size_t text_tail(GString *line, const char *name, const char *info)
{
	append_text(line, strchr(name, '/') + 1);
	pad_to(g_string_append(line, ": "), EVENT_WIDTH);

	const size_t info_start = line->len;

	/* Further lines, such as a stack trace's, are indented, so none can pose as an event. */
	for (;;) {
		const size_t length = strcspn(info, "\n");

		text_append_escaped(line, info, length);
		if (!info[length])
			return info_start;
		g_string_append(line, "\n\t");
		info += length + 1;
	}
}

static size_t json_tail(GString *line, const char *name, const char *info)
{
	static const char info_key[] = "\"info\":\"";
	json_object *object = json_object_new_object();

	json_put(object, "event", json_text(name));
	json_put(object, "info", json_text(info));
	append_members(line, object);
	return strstr(line->str, info_key) + strlen(info_key) - line->str;
}

static struct dat_text tail_of(struct line_writer *writer, const struct dat_event *event)
{
	const struct dat_text *known = dat_memo_find(writer->tails, event);

	if (known)
		return *known;

	struct machine *machine = event->run->source->owner;
	const char *name = dat_formats_name(machine->formats, event->id);
	GString *line = g_string_truncate(writer->tail, 0);
	bool repeats;
	const char *info = dat_printer_print(printer_for(writer, machine), event, &repeats);
	const size_t info_start =
		(writer->json ? json_tail : text_tail)(line, name ? name : "unknown/unknown", info);
	const struct dat_text tail = {line->str, line->len, info_start};

	if (repeats)
		dat_memo_keep(writer->tails, event, tail);
	return tail;
}

static void mark_append(struct line_writer *writer, GString *out, const struct dat_event *mark)
{
	/* JSON tells of a gap in the event after it. */
	if (writer->json)
		return;
	g_string_append(out, head_of(writer, mark)->text->str);
	if (mark->size)
		g_string_append_printf(out, "[%u EVENTS DROPPED]\n", mark->size);
	else
		g_string_append(out, "[EVENTS DROPPED]\n");
}

static void json_line_end(GString *out, struct line_context context)
{
	if (context.after_gap && context.n_lost)
		g_string_append_printf(out, ",\"lost_before\":%" PRIu64, context.n_lost);
	else if (context.after_gap)
		g_string_append(out, ",\"lost_before\":null");
	g_string_append_c(out, '}');
}

void line_append(struct line_writer *writer, GString *out, const struct dat_event *event,
		 struct line_context context)
{
	if (event->id == DAT_EVENT_LOST) {
		mark_append(writer, out, event);
		return;
	}

	const GString *head = head_of(writer, event)->text;
	const struct dat_text tail = tail_of(writer, event);
	const size_t start = out->len, indent = (size_t)CALL_INDENT * context.call_depth;
	char *at = g_string_set_size(out, start + head->len + indent + tail.length)->str + start;

	at = mempcpy(mempcpy(at, head->str, head->len), tail.text, tail.note);
	memcpy((char *)memset(at, ' ', indent) + indent, tail.text + tail.note,
	       tail.length - tail.note);
	if (writer->json)
		json_line_end(out, context);
	g_string_append_c(out, '\n');
}
