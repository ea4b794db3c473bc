// SPDX-License-Identifier: LGPL-2.1-or-later
#include "methods.h"

#include "load.h"
#include "rows.h"
#include "streams.h"

/* Hold dat_formats_lock(). KernelShark also passes entries that it has only partly filled in. */
static const struct dat_event *event_of(struct kshark_data_stream *ks,
					const struct kshark_entry *entry)
{
	return dat_records_find(stream_of(ks)->records, entry->cpu, entry->offset);
}

/* Plugins change entries: sched_events gives a switch the pid of the next task. */
static struct kshark_entry as_recorded(struct kshark_data_stream *ks,
				       const struct kshark_entry *entry)
{
	struct kshark_entry original = {.pid = entry->pid, .event_id = entry->event_id};

	if ((entry->visible & KS_PLUGIN_UNTOUCHED_MASK) || entry->event_id == KS_EVENT_OVERFLOW)
		return original;
	dat_formats_lock();

	const struct dat_event *event = event_of(ks, entry);

	if (event) {
		original.pid = event->pid;
		original.event_id = entry_event_id(event);
	}
	dat_formats_unlock();
	return original;
}

static int get_pid(struct kshark_data_stream *ks, const struct kshark_entry *entry)
{
	return as_recorded(ks, entry).pid;
}

static int get_event_id(struct kshark_data_stream *ks, const struct kshark_entry *entry)
{
	return as_recorded(ks, entry).event_id;
}

static char *get_task(struct kshark_data_stream *ks, const struct kshark_entry *entry)
{
	return strdup(dat_tasks_name(machine_tasks(stream_of(ks)->machine), get_pid(ks, entry)));
}

static char *get_text(struct kshark_data_stream *ks, const struct kshark_entry *entry,
		      const char *(*print)(struct dat_printer *, const struct dat_event *))
{
	dat_formats_lock();

	const struct dat_event *event = event_of(ks, entry);
	char *text = strdup(event ? print(machine_printer(stream_of(ks)->machine), event)
				  : "[the record cannot be read: the file has changed]");

	dat_formats_unlock();
	return text;
}

static char *get_info(struct kshark_data_stream *ks, const struct kshark_entry *entry)
{
	if (entry->event_id != KS_EVENT_OVERFLOW)
		return get_text(ks, entry, dat_printer_info);
	if (entry->offset < 0)
		return strdup("missed_events=unknown");
	return g_strdup_printf("missed_events=%" G_GINT64_FORMAT, entry->offset);
}

static char *get_latency(struct kshark_data_stream *ks, const struct kshark_entry *entry)
{
	return entry->event_id == KS_EVENT_OVERFLOW ? NULL
						    : get_text(ks, entry, dat_printer_latency);
}

static int read_event_field(struct kshark_data_stream *ks, const struct kshark_entry *entry,
			    const char *name, int64_t *value)
{
	const struct kshark_generic_stream_interface *interface = ks->interface;
	int status = -EFAULT;

	dat_formats_lock();

	const struct dat_event *event = entry->event_id < 0 ? NULL : event_of(ks, entry);

	if (event && dat_formats_fits(machine_formats(stream_of(ks)->machine), event)) {
		struct tep_record record = dat_event_record(event);

		status = interface->read_record_field_int64(ks, &record, name, value);
	}
	dat_formats_unlock();
	return status;
}

void methods_install(struct kshark_generic_stream_interface *interface)
{
	interface->get_pid = (stream_get_int_func)get_pid;
	interface->get_event_id = (stream_get_int_func)get_event_id;
	interface->get_task = get_task;
	interface->get_info = get_info;
	interface->aux_info = get_latency;
	interface->read_event_field_int64 = (stream_read_event_field)read_event_field;
	interface->load_entries = load_entries;
	interface->load_matrix = load_matrix;
}
