// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/trace_event.h"

#include "base/text.h"
#include "clock/map.h"

#define NSEC_PER_MICROSECOND 1000.0
#define MICROSECOND_DECIMALS 3
/* 13 days. Up to 4 times this, microseconds in a double come back as the same nanoseconds. */
#define EXACT_LIMIT (INT64_C(1) << 50)

int64_t trace_origin_for(int64_t value)
{
	return ABS(value) < EXACT_LIMIT ? 0 : value - value % NSEC_PER_SEC;
}

static void put_field(struct spool *spool, const char *lead, int64_t value)
{
	spool_text(spool, lead);
	spool_integer(spool, value);
}

struct trace_writer trace_begin(struct spool *spool, struct time_range range, bool in_ticks)
{
	/* Perfetto drops what lies before 0. */
	const int64_t origin = range.from < 0
				       ? range.from - range.from % NSEC_PER_SEC - NSEC_PER_SEC
				       : trace_origin_for(range.from);

	spool_text(spool, "{\"displayTimeUnit\":\"ns\",\"unit\":");
	spool_text(spool, in_ticks ? "\"ticks\"" : "\"ns\"");
	put_field(spool, ",\"from\":", range.from);
	put_field(spool, ",\"to\":", range.to);
	put_field(spool, ",\"origin\":", origin);
	spool_text(spool, ",\"traceEvents\":[");
	return (struct trace_writer){spool, range, origin, .slice_start = g_string_new(NULL)};
}

void trace_end(struct trace_writer *writer)
{
	spool_text(writer->spool, "\n]}\n");
	g_string_free(writer->slice_start, TRUE);
}

json_object *trace_text(const char *text)
{
	g_autofree char *safe = text ? text_escaped(text) : NULL;

	return json_text(safe);
}

static const char *compact(json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void put_metadata(struct trace_writer *writer, const char *name, const char *key,
			 json_object *value)
{
	json_object *event = json_object_new_object(), *args = json_object_new_object();

	json_put(event, "ph", json_text("M"));
	json_put_int(event, "pid", writer->pid);
	json_put_int(event, "tid", writer->last_id);
	json_put_int(event, "ts", 0);
	json_put(event, "name", json_text(name));
	json_put(args, key, value);
	json_put(event, "args", args);
	spool_text(writer->spool, compact(event));
	json_object_put(event);
}

static void introduce(struct trace_writer *writer, const char *naming, const char *sorting,
		      const char *name)
{
	spool_text(writer->spool, writer->last_id == 1 ? "\n" : ",\n");
	put_metadata(writer, naming, "name", trace_text(name));
	spool_text(writer->spool, ",\n");
	put_metadata(writer, sorting, "sort_index", json_object_new_int(writer->last_id));
}

void trace_process(struct trace_writer *writer, const char *name)
{
	writer->pid = ++writer->last_id;
	introduce(writer, "process_name", "process_sort_index", name);
}

void trace_track(struct trace_writer *writer, const char *name)
{
	g_string_printf(writer->slice_start,
			",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":", writer->pid,
			++writer->last_id);
	introduce(writer, "thread_name", "thread_sort_index", name);
}

void trace_label(GString *label, const char *category, const char *name, json_object *args)
{
	json_object *fields = json_object_new_object();

	json_put(fields, "cat", json_text(category));
	json_put(fields, "name", trace_text(name));
	if (args)
		json_put(fields, "args", args);
	g_string_assign(label, compact(fields));
	label->str[0] = ',';
	json_object_put(fields);
}

/*
 * Some versions of Perfetto multiply a duration by 1000 and round down, which turns 1.001 into
 * 1000 ns. A hundredth of a nanosecond more gives the right value however a reader rounds.
 */
static void put_duration(struct spool *spool, int64_t ns)
{
	spool_decimal(spool, ns, MICROSECOND_DECIMALS);
	if ((double)ns / NSEC_PER_MICROSECOND * NSEC_PER_MICROSECOND < (double)ns)
		spool_text(spool, "01");
}

static void put_time(struct trace_writer *writer, int64_t time)
{
	spool_decimal(writer->spool, MIN((__int128)time - writer->origin, INT64_MAX),
		      MICROSECOND_DECIMALS);
}

void trace_slice(struct trace_writer *writer, int64_t start, int64_t end, const GString *label)
{
	start = MAX(start, writer->range.from);
	spool_string(writer->spool, writer->slice_start);
	put_time(writer, start);
	spool_text(writer->spool, ",\"dur\":");
	put_duration(writer->spool, MIN(end, writer->range.to) - start);
	spool_string(writer->spool, label);
	writer->n_slices++;
}

void trace_count(struct trace_writer *writer, const struct trace_counter *counter, int64_t time,
		 int64_t value)
{
	struct spool *spool = writer->spool;

	put_field(spool, ",\n{\"ph\":\"C\",\"pid\":", writer->pid);
	put_field(spool, ",\"tid\":", writer->pid);
	spool_text(spool, ",\"ts\":");
	put_time(writer, time);
	spool_text(spool, ",\"name\":\"");
	spool_text(spool, counter->name);
	spool_text(spool, "\",\"args\":{\"");
	spool_text(spool, counter->unit);
	spool_text(spool, "\":");
	spool_decimal(spool, value, counter->decimals);
	spool_text(spool, "}}");
}
