// SPDX-License-Identifier: LGPL-2.1-or-later
#include "streams.h"

#include "base/array.h"
#include "base/text.h"
#include "fingerprint.h"
#include "hooks.h"
#include "load.h"
#include "methods.h"
#include "saved.h"
#include "session/prepare.h"

/* Stream ids are int16. A fixed table lets the window read it while a file is being appended. */
static struct stream *streams[INT16_MAX + 1];
static int n_slots;
static struct session *session;
static GPtrArray *warnings;
static GHashTable *said;

static bool report(G_GNUC_UNUSED void *context, const struct machine *machine, double fraction)
{
	if (window_hooks.progress)
		window_hooks.progress(machine->name, fraction);
	return true;
}

const struct progress streams_progress = {report, NULL};

struct stream *stream_of(const struct kshark_data_stream *ks)
{
	const struct kshark_generic_stream_interface *interface = ks ? ks->interface : NULL;

	return interface && interface->load_entries == load_entries ? streams[ks->stream_id] : NULL;
}

static void stream_drop(int sd)
{
	if (!streams[sd])
		return;
	dat_records_free(streams[sd]->records);
	g_array_unref(streams[sd]->losses);
	g_free(streams[sd]->fingerprint);
	g_clear_pointer(&streams[sd], g_free);
}

static bool machine_has_stream(const struct machine *machine)
{
	for (int sd = 0; sd < n_slots; sd++)
		if (streams[sd] && streams[sd]->machine == machine)
			return true;
	return false;
}

struct session *streams_session(void)
{
	struct kshark_context *context = kshark_current();

	for (int sd = 0; sd < n_slots; sd++)
		if (!stream_of(kshark_get_data_stream(context, sd)))
			stream_drop(sd);
	if (!session) {
		session = session_new(&session_default_options);
		warnings = g_ptr_array_new_with_free_func(g_free);
		said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	}

	const guint n_before = session->machines->len;

	for (guint i = n_before; i--;)
		if (!machine_has_stream(session->machines->pdata[i]))
			g_ptr_array_remove_index(session->machines, i);
	if (n_before && !session->machines->len) {
		session->options = session_default_options;
		g_ptr_array_set_size(warnings, 0);
		g_hash_table_remove_all(said);
	}
	return session;
}

struct session *streams_linked_session(void)
{
	session_link(streams_session());
	return session;
}

void stream_attach(struct kshark_data_stream *ks, struct machine *machine, guint buffer)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->machine = machine;
	stream->source = &machine->sources[buffer];
	stream->records = dat_records_new(machine->file, stream->source->buffer);
	stream->fingerprint = fingerprint_of(machine->file);
	stream->losses = g_array_new(FALSE, FALSE, sizeof(struct dat_loss));
	stream_drop(ks->stream_id);
	streams[ks->stream_id] = stream;
	n_slots = MAX(n_slots, ks->stream_id + 1);

	/* libtracecmd counts only the CPUs of the top buffer that have data, in some files. */
	ks->n_cpus = machine->file->n_cpus;
	methods_install(ks->interface);
}

static void adopt_top(struct kshark_data_stream *ks)
{
	struct error err;
	struct machine *machine = machine_open(ks->file, &err);

	if (!machine) {
		streams_warn(err.text);
		return;
	}
	g_ptr_array_add(session->machines, machine);
	stream_attach(ks, machine, 0);
}

/* A file may be open twice, and a stream may have taken the id of one that was closed. */
static void adopt_instance(struct kshark_data_stream *ks)
{
	for (int sd = n_slots - 1; sd >= 0; sd--) {
		struct machine *machine = streams[sd] ? streams[sd]->machine : NULL;

		if (!machine || strcmp(machine->file->path, ks->file) != 0)
			continue;
		for (guint i = 1; i < machine->file->buffers->len; i++)
			if (!strcmp(dat_file_buffer(machine->file, i)->name, ks->name) &&
			    streams_find(machine, dat_file_buffer(machine->file, i)) < 0) {
				stream_attach(ks, machine, i);
				return;
			}
	}
}

static void adopt_each(bool tops)
{
	struct kshark_context *context = kshark_current();

	for (int sd = 0; sd <= context->stream_info.max_stream_id; sd++) {
		struct kshark_data_stream *ks = kshark_get_data_stream(context, sd);

		if (!ks || stream_of(ks) || !kshark_is_tep(ks) || !kshark_get_tep_input(ks))
			continue;
		if (kshark_tep_is_top_stream(ks) == tops)
			(tops ? adopt_top : adopt_instance)(ks);
	}
}

void streams_adopt(void)
{
	streams_session();
	adopt_each(true);
	adopt_each(false);
}

void streams_restore_saved(void)
{
	streams_session();
	for (int sd = 0; sd < n_slots; sd++) {
		const struct kshark_data_stream *ks = kshark_get_data_stream(kshark_current(), sd);

		if (streams[sd] && !streams[sd]->loaded)
			saved_restore(ks->calib_array, ks->calib_array_size, &session->options,
				      &streams[sd]->machine->manual);
	}
}

int streams_find(const struct machine *machine, const struct dat_buffer *buffer)
{
	for (int sd = 0; sd < n_slots; sd++)
		if (streams[sd] && streams[sd]->machine == machine &&
		    streams[sd]->source->buffer ==
			    (buffer ? buffer : dat_file_buffer(machine->file, 0)))
			return sd;
	return -1;
}

int streams_last(void)
{
	int sd = n_slots - 1;

	while (sd >= 0 && !streams[sd])
		sd--;
	return sd;
}

size_t streams_n_rows(void)
{
	size_t n_rows = 0;

	for (int sd = 0; sd < n_slots; sd++)
		n_rows += streams[sd] ? streams[sd]->n_rows : 0;
	return n_rows;
}

bool streams_need_reload(void)
{
	session_read(streams_linked_session(), WANT_CENSUS | WANT_ALIGNMENT, &streams_progress);
	for (int sd = 0; sd < n_slots; sd++)
		if (streams[sd] && streams[sd]->loaded &&
		    !clock_map_equal(&streams[sd]->loaded_clock, streams[sd]->source->clock))
			return true;
	return false;
}

/* Aligns the guests anew, and tells whether any row is left between --from and --to. */
static bool realign(void)
{
	session_link(session);
	session_read(session, WANT_CENSUS | WANT_ALIGNMENT, &streams_progress);
	ptr_array_for_each(const struct machine, machine, session->machines)
		if (machine->census.n_events)
			return true;
	return false;
}

#define NO_ROWS_LEFT "that would leave no event between --from and --to"

int streams_set_clock(enum clock_mode mode, struct error *err)
{
	const enum clock_mode before = streams_session()->options.clock;

	session->options.clock = mode;
	if (realign())
		return 0;
	session->options.clock = before;
	realign();
	return error_set(err, -ENODATA, "the %s clock: " NO_ROWS_LEFT, clock_mode_name(mode));
}

int streams_align_by_hand(int index, const char *offset, const char *map, struct error *err)
{
	struct machine *guest = streams_session()->machines->pdata[index];
	struct manual_alignment given = {0}, before = guest->manual;
	const enum clock_mode mode = session->options.clock;

	if ((*offset && !manual_alignment_parse_offset(&given, offset)) ||
	    (*map && (!manual_alignment_parse_map(&given, map) ||
		      (int)given.tids->len > guest->file->n_cpus))) {
		manual_alignment_clear(&given);
		return error_set(
			err, -EINVAL,
			"%s: give a whole number of nanoseconds, and up to %d thread ids with commas between",
			guest->name, guest->file->n_cpus);
	}
	guest->manual = given;
	alignment_clear(&guest->alignment);
	session->options.clock = *offset ? CLOCK_MODE_REFINED : mode;
	if (realign()) {
		manual_alignment_clear(&before);
		return 0;
	}
	manual_alignment_clear(&guest->manual);
	guest->manual = before;
	alignment_clear(&guest->alignment);
	session->options.clock = mode;
	realign();
	return error_set(err, -ENODATA, "%s: " NO_ROWS_LEFT, guest->name);
}

void streams_complain(const char *text)
{
	if (g_hash_table_add(said, g_strdup(text)))
		text_complain("%s", text);
}

void streams_warn(const char *warning)
{
	if (!g_hash_table_contains(said, warning))
		g_ptr_array_add(warnings, g_strdup(warning));
	streams_complain(warning);
}

const GPtrArray *streams_warnings(void)
{
	return warnings;
}

void streams_free(void)
{
	while (n_slots)
		stream_drop(--n_slots);
	g_clear_pointer(&session, session_free);
	g_clear_pointer(&warnings, g_ptr_array_unref);
	g_clear_pointer(&said, g_hash_table_unref);
}
