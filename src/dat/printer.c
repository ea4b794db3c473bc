// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libtraceevent and its plugins print nearly everything. The exceptions are here: sched_switch,
 * whose task states the plugin takes from a fixed table that fits few kernels; the function
 * tracer, which the plugin indents by whatever it printed last, of any file; and the function
 * graph, which only libtracecmd prints, and only from a file that it has opened itself.
 */
#include "dat/printer.h"

#include <inttypes.h>

#include "dat/memo.h"
#include "dat/print_format.h"
#include "dat/records.h"

#define MAX_GRAPH_DEPTH 512
#define MAX_CACHED_STATES 256

struct switch_side {
	struct dat_field comm, pid, prio;
};

struct graph_side {
	struct dat_field function, depth;
};

struct dat_printer {
	struct dat_formats *formats;
	struct trace_seq text;
	struct dat_memo *memo;

	int switch_id;
	struct switch_side prev, next;
	struct dat_field prev_state;
	GHashTable *state_names;

	int function_id, repeats_id, graph_entry_id, graph_exit_id;
	struct dat_field function_ip, parent_ip, call_time, return_time;
	struct graph_side entry, exit;
	GHashTable *lookahead; /* struct dat_buffer to struct dat_records */
};

static struct switch_side switch_side(struct dat_formats *formats, int id, const char *comm,
				      const char *pid, const char *prio)
{
	return (struct switch_side){dat_formats_field(formats, id, comm),
				    dat_formats_field(formats, id, pid),
				    dat_formats_field(formats, id, prio)};
}

static struct graph_side graph_side(struct dat_formats *formats, int id)
{
	return (struct graph_side){dat_formats_field(formats, id, "func"),
				   dat_formats_field(formats, id, "depth")};
}

static void tracers_bind(struct dat_printer *printer, struct dat_formats *formats)
{
	printer->function_id = dat_formats_id(formats, "ftrace", "function");
	printer->repeats_id = dat_formats_id(formats, "ftrace", "func_repeats");
	printer->graph_entry_id = dat_formats_id(formats, "ftrace", "funcgraph_entry");
	printer->graph_exit_id = dat_formats_id(formats, "ftrace", "funcgraph_exit");
	printer->function_ip = dat_formats_field(formats, printer->function_id, "ip");
	printer->parent_ip = dat_formats_field(formats, printer->function_id, "parent_ip");
	printer->entry = graph_side(formats, printer->graph_entry_id);
	printer->exit = graph_side(formats, printer->graph_exit_id);
	printer->call_time = dat_formats_field(formats, printer->graph_exit_id, "calltime");
	printer->return_time = dat_formats_field(formats, printer->graph_exit_id, "rettime");
}

struct dat_printer *dat_printer_new(struct dat_formats *formats)
{
	struct dat_printer *printer = g_new0(struct dat_printer, 1);
	const int id = dat_formats_id(formats, "sched", "sched_switch");

	printer->formats = formats;
	trace_seq_init(&printer->text);
	printer->switch_id = id;
	printer->prev = switch_side(formats, id, "prev_comm", "prev_pid", "prev_prio");
	printer->next = switch_side(formats, id, "next_comm", "next_pid", "next_prio");
	printer->prev_state = dat_formats_field(formats, id, "prev_state");
	printer->state_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	printer->memo = dat_memo_new();
	tracers_bind(printer, formats);
	printer->lookahead =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)dat_records_free);
	return printer;
}

void dat_printer_free(struct dat_printer *printer)
{
	if (!printer)
		return;
	trace_seq_destroy(&printer->text);
	dat_memo_free(printer->memo);
	g_hash_table_unref(printer->state_names);
	g_hash_table_unref(printer->lookahead);
	g_free(printer);
}

static const char *state_name(struct dat_printer *printer, const struct dat_event *event)
{
	void *state = GSIZE_TO_POINTER(dat_field_read(printer->prev_state, event));
	char *name = g_hash_table_lookup(printer->state_names, state);

	if (!name) {
		if (g_hash_table_size(printer->state_names) == MAX_CACHED_STATES)
			g_hash_table_remove_all(printer->state_names);
		name = dat_task_state_name(printer->formats, (int64_t)GPOINTER_TO_SIZE(state));
		g_hash_table_insert(printer->state_names, state, name);
	}
	return name;
}

static void print_switch_side(struct trace_seq *text, const struct switch_side *side,
			      const struct dat_event *event)
{
	trace_seq_printf(
		text, "%.*s:%d [%d]", dat_field_fits(side->comm, event) ? side->comm.size : 0,
		dat_event_data(event) + side->comm.offset, (int)dat_field_read(side->pid, event),
		(int)dat_field_read(side->prio, event));
}

static void print_switch(struct dat_printer *printer, const struct dat_event *event)
{
	print_switch_side(&printer->text, &printer->prev, event);
	trace_seq_printf(&printer->text, " %s ==> ", state_name(printer, event));
	print_switch_side(&printer->text, &printer->next, event);
}

static void print_function(struct dat_printer *printer, uint64_t address, const char *prefix)
{
	const struct dat_symbol *symbol =
		dat_symbols_find(dat_formats_symbols(printer->formats), address);

	if (symbol)
		trace_seq_puts(&printer->text, symbol->name);
	else
		trace_seq_printf(&printer->text, "%s%" PRIx64, prefix, address);
}

/* The return from the call that `entry` starts, if nothing was traced in between. */
static const struct dat_event *leaf_return(struct dat_printer *printer,
					   const struct dat_event *entry)
{
	const struct dat_source *source = entry->run->source;
	struct dat_records *records = g_hash_table_lookup(printer->lookahead, source->buffer);

	if (!records) {
		records = dat_records_new(source->file, source->buffer);
		g_hash_table_insert(printer->lookahead, source->buffer, records);
	}

	const struct dat_event *next = dat_records_next(records, entry);

	if (next && next->id != DAT_EVENT_LOST && next->id == printer->graph_exit_id &&
	    next->pid == entry->pid &&
	    dat_field_read(printer->exit.function, next) ==
		    dat_field_read(printer->entry.function, entry))
		return next;
	return NULL;
}

/* The kernel's signs for calls that took long. */
static char duration_sign(uint64_t ns)
{
	static const struct {
		uint64_t above;
		char sign;
	} signs[] = {{NSEC_PER_SEC, '$'}, {1000000, '#'}, {100000, '!'}, {10000, '+'}};

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (ns > signs[i].above)
			return signs[i].sign;
	return ' ';
}

static void print_graph(struct dat_printer *printer, const struct dat_event *event)
{
	const bool entry = event->id == printer->graph_entry_id;
	const struct dat_event *exit = entry ? leaf_return(printer, event) : event;
	const struct graph_side *side = entry ? &printer->entry : &printer->exit;
	const int depth = (int)MIN((uint64_t)dat_field_read(side->depth, event), MAX_GRAPH_DEPTH);
	char duration[sizeof("$ 18446744073709551.615 us")] = "";

	if (exit) {
		const uint64_t ns = (uint64_t)dat_field_read(printer->return_time, exit) -
				    dat_field_read(printer->call_time, exit);

		g_snprintf(duration, sizeof(duration), "%c %" PRIu64 ".%03" PRIu64 " us",
			   duration_sign(ns), ns / 1000, ns % 1000);
	}
	trace_seq_printf(&printer->text, "%-12s |  %*s", duration, 2 * depth, "");
	if (!entry) {
		trace_seq_putc(&printer->text, '}');
		return;
	}
	print_function(printer, dat_field_read(side->function, event), "");
	trace_seq_puts(&printer->text, exit ? "();" : "() {");
}

/* The library's own printing is. A plugin's may use static buffers, but for these frequent ones. */
static bool is_reentrant(const struct tep_event *format)
{
	static const char *const known[] = {
		"kvm_entry", "kvm_exit", "sched_wakeup", "hrtimer_start", "hrtimer_expire_entry",
		NULL};

	return !format->handler || g_strv_contains(known, format->name);
}

static void print_by_library(struct dat_printer *printer, const struct dat_event *event)
{
	const bool locked = !is_reentrant(dat_formats_event(printer->formats, event->id));

	if (locked)
		dat_formats_lock();
	dat_formats_print(printer->formats, event->id, dat_event_record(event), &printer->text);
	if (locked)
		dat_formats_unlock();
}

static const char *finish(struct trace_seq *text)
{
	if (text->len && text->buffer[text->len - 1] == '\n')
		text->len--;
	trace_seq_terminate(text);
	return text->buffer;
}

const char *dat_printer_print(struct dat_printer *printer, const struct dat_event *event,
			      bool *repeats)
{
	const bool is_graph =
		event->id == printer->graph_entry_id || event->id == printer->graph_exit_id;

	/* A graph's text takes in the next event, and that of func_repeats its own time. */
	*repeats = !is_graph && event->id != printer->repeats_id &&
		   !dat_formats_prints_common_fields(printer->formats, event->id);
	trace_seq_reset(&printer->text);
	if (!dat_formats_event(printer->formats, event->id))
		trace_seq_printf(&printer->text, "[the file has no format for event %d]",
				 event->id);
	else if (!dat_formats_fits(printer->formats, event))
		trace_seq_puts(&printer->text, "[the record is shorter than its format]");
	else if (event->id == printer->switch_id)
		print_switch(printer, event);
	else if (event->id == printer->function_id)
		print_function(printer, dat_field_read(printer->function_ip, event), "0x");
	else if (is_graph)
		print_graph(printer, event);
	else
		print_by_library(printer, event);
	return finish(&printer->text);
}

const char *dat_printer_info(struct dat_printer *printer, const struct dat_event *event)
{
	const struct dat_text *known = dat_memo_find(printer->memo, event);
	bool repeats;

	if (known)
		return known->text;

	const char *text = dat_printer_print(printer, event, &repeats);

	if (event->id == printer->function_id && dat_field_fits(printer->parent_ip, event)) {
		trace_seq_puts(&printer->text, " <-- ");
		print_function(printer, dat_field_read(printer->parent_ip, event), "0x");
		text = finish(&printer->text);
	}
	if (repeats)
		dat_memo_keep(printer->memo, event,
			      (struct dat_text){.text = text, .length = strlen(text)});
	return text;
}

const char *dat_printer_latency(struct dat_printer *printer, const struct dat_event *event)
{
	struct tep_record record = dat_event_record(event);

	trace_seq_reset(&printer->text);
	if (dat_formats_fits(printer->formats, event))
		tep_print_event(dat_formats_tep(printer->formats), &printer->text, &record, "%s",
				TEP_PRINT_LATENCY);
	return finish(&printer->text);
}
