// SPDX-License-Identifier: LGPL-2.1-or-later
#include "restore.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admission.h"
#include "base/array.h"
#include "base/files.h"
#include "saved.h"
#include "saved_file.h"
#include "streams.h"

/* KernelShark keeps keys that it does not know. This one maps paths to fingerprints. */
#define FINGERPRINTS_KEY "vmshark files"
#define STREAMS_KEY "data streams"
#define TOP_BUFFER "top buffer"

struct planned_stream {
	struct machine *machine;
	guint buffer;
};

static struct {
	struct session *session; /* the machines that have no stream yet */
	GArray *streams;
	guint n_opened;
	int fd;
	char *path; /* that stands for the next stream */
} plan;

/* These take any value, NULL included, as the document may have been edited. */
static json_object *member(const json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static size_t length(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *item(const json_object *array, size_t index)
{
	return index < length(array) ? json_object_array_get_idx(array, index) : NULL;
}

void restore_note_files(struct kshark_config_doc *saved)
{
	json_object *fingerprints = json_object_new_object();

	for (int sd = 0; sd <= streams_last(); sd++) {
		const struct kshark_data_stream *ks = kshark_get_data_stream(kshark_current(), sd);
		g_autofree char *path = stream_of(ks) ? realpath(ks->file, NULL) : NULL;

		if (path)
			json_object_object_add(fingerprints, path,
					       json_object_new_string(stream_of(ks)->fingerprint));
	}
	json_object_object_add(saved->conf_doc, FINGERPRINTS_KEY, fingerprints);
}

/* It has no path if the file was gone as the session was saved. */
static struct saved_file file_of(const json_object *document, const json_object *stream)
{
	const json_object *data = member(stream, "data");
	const char *path = json_object_get_string(member(data, "file"));

	return (struct saved_file){
		path, json_object_get_int64(member(data, "time")),
		path ? json_object_get_string(member(member(document, FINGERPRINTS_KEY), path))
		     : NULL};
}

const char *restore_lost_file(const struct kshark_config_doc *saved, const GPtrArray *folders)
{
	const json_object *streams = member(saved->conf_doc, STREAMS_KEY);

	for (size_t i = 0; i < length(streams); i++) {
		const struct saved_file file = file_of(saved->conf_doc, item(streams, i));
		g_autofree char *found = file.path ? saved_file_find(&file, folders) : NULL;

		if (file.path && !found && access(file.path, F_OK))
			return file.path;
	}
	return NULL;
}

static void point_at(json_object *stream, const char *path)
{
	json_object *data = member(stream, "data");
	struct stat status = {0};

	stat(path, &status);
	json_object_object_add(data, "file", json_object_new_string(path));
	json_object_object_add(data, "time", json_object_new_int64(status.st_mtime));
}

static void take_settings(const json_object *stream, struct machine *machine)
{
	const json_object *array = member(stream, "calib. array");
	g_autofree int64_t *values = g_new(int64_t, length(array));

	for (size_t i = 0; i < length(array); i++)
		values[i] = json_object_get_int64(item(array, i));
	saved_restore(values, length(array), &plan.session->options, &machine->manual);
}

/* An instance belongs to the machine that was last opened from its file. */
static struct machine *machine_for(const char *path, bool is_top, struct error *err)
{
	struct machine *machine = NULL;

	ptr_array_for_each(struct machine, planned, plan.session->machines)
		if (!is_top && !strcmp(planned->file->path, path))
			machine = planned;
	if (!machine && (machine = machine_open(path, err)))
		g_ptr_array_add(plan.session->machines, machine);
	return machine;
}

static int plan_buffer(json_object *stream, const char *path, const char *instance,
		       struct error *err)
{
	struct planned_stream planned = {machine_for(path, !instance, err), instance ? 1 : 0};

	if (!planned.machine)
		return -EBADMSG;

	const struct dat_file *file = planned.machine->file;

	while (instance && planned.buffer < file->buffers->len &&
	       strcmp(dat_file_buffer(file, planned.buffer)->name, instance) != 0)
		planned.buffer++;
	if (planned.buffer == file->buffers->len)
		return error_set(err, -ENOENT, "%s: it has no such buffer", path);
	take_settings(stream, planned.machine);
	g_array_append_val(plan.streams, planned);
	point_at(stream, plan.path);
	json_object_object_add(member(stream, "data"), "name", json_object_new_string(TOP_BUFFER));
	return 0;
}

/* NULL for a top buffer. */
static const char *instance_of(const json_object *stream)
{
	const char *name = json_object_get_string(member(member(stream, "data"), "name"));

	return !name || !strcmp(name, TOP_BUFFER) || !strcmp(name, KS_UNNAMED) ? NULL : name;
}

static int plan_stream(const json_object *document, json_object *stream, const GPtrArray *folders,
		       struct error *err)
{
	const struct saved_file file = file_of(document, stream);

	if (!file.path)
		return error_set(err, -ENOENT, "a file was gone when the session was saved");

	g_autofree char *path = saved_file_find(&file, folders);

	if (!path)
		return error_set(err, -ENOENT, "%s: %s", file.path,
				 access(file.path, F_OK) ? "it is no longer there"
							 : "it has changed since it was opened");
	if (dat_file_sniff(path))
		return plan_buffer(stream, path, instance_of(stream), err);
	point_at(stream, path);
	return 0;
}

/* Streams get their ids in the order in which they are opened. */
static bool renumber(json_object *id, const json_object *kept)
{
	for (size_t i = 0; i < length(kept); i++)
		if (json_object_equal(id, member(item(kept, i), "stream id")))
			return json_object_set_int(id, (int)i);
	return false;
}

static void keep_streams(json_object *document, json_object *kept)
{
	json_object *combos = member(document, "ComboPlots");

	for (size_t i = length(combos); i--;)
		for (size_t k = 0; k < length(item(combos, i)); k++)
			if (!renumber(item(item(item(combos, i), k), 0), kept)) {
				json_object_array_del_idx(combos, i, 1);
				break;
			}
	for (size_t i = 0; i < length(kept); i++)
		json_object_set_int(member(item(kept, i), "stream id"), (int)i);
	json_object_object_add(document, STREAMS_KEY, kept);
}

/* Markers are row numbers. */
static void drop_markers_from(json_object *document, size_t first_row)
{
	static const char *const names[] = {"markA", "markB"};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const json_object *marker = member(member(document, "Markers"), names[i]);

		if ((size_t)json_object_get_int64(member(marker, "row")) >= first_row)
			json_object_set_boolean(member(marker, "isSet"), false);
	}
}

static void plan_clear(void)
{
	if (plan.path)
		close(plan.fd);
	g_clear_pointer(&plan.path, g_free);
	g_clear_pointer(&plan.session, session_free);
	g_clear_pointer(&plan.streams, g_array_unref);
	plan.n_opened = 0;
}

static int plan_streams(json_object *document, const GPtrArray *folders, json_object *kept,
			GPtrArray *notes, struct error *err)
{
	const json_object *streams = member(document, STREAMS_KEY);

	plan_clear();
	plan.fd = memory_file_create("", 0, MFD_CLOEXEC, err);
	if (plan.fd < 0)
		return plan.fd;
	plan.path = descriptor_path(plan.fd);
	plan.session = session_new(&session_default_options);
	plan.streams = g_array_new(FALSE, FALSE, sizeof(struct planned_stream));
	for (size_t i = 0; i < length(streams); i++) {
		json_object *stream = item(streams, i);
		const char *instance = instance_of(stream);

		if (!plan_stream(document, stream, folders, err))
			json_object_array_add(kept, json_object_get(stream));
		else
			g_ptr_array_add(notes,
					g_strdup_printf("%s, so %s%s is not restored", err->text,
							instance ? "its buffer " : "it",
							instance ? instance : ""));
	}
	session_link(plan.session);
	return plan.session->reference ? admission_check_size(plan.session, err) : 0;
}

void restore_begin(struct kshark_config_doc *saved, const GPtrArray *folders, GPtrArray *notes)
{
	json_object *document = saved->conf_doc, *kept = json_object_new_array();
	struct error err;

	/* Forgets the rows that KernelShark has just freed. */
	streams_session();
	if (plan_streams(document, folders, kept, notes, &err)) {
		g_ptr_array_add(notes, g_strdup(err.text));
		json_object_array_del_idx(kept, 0, length(kept));
	}
	if (length(kept) != length(member(document, STREAMS_KEY)))
		drop_markers_from(document, 0);
	keep_streams(document, kept);
}

bool restore_serves(const char *path)
{
	return !g_strcmp0(path, plan.path);
}

struct machine *restore_next(struct session *session, guint *buffer)
{
	guint index;

	if (plan.n_opened == plan.streams->len)
		return NULL;

	const struct planned_stream *next =
		&g_array_index(plan.streams, struct planned_stream, plan.n_opened++);

	if (g_ptr_array_find(plan.session->machines, next->machine, &index))
		g_ptr_array_add(session->machines,
				g_ptr_array_steal_index(plan.session->machines, index));
	*buffer = next->buffer;
	return next->machine;
}

void restore_end(struct kshark_config_doc *saved, struct kshark_entry *const *rows, size_t n_rows)
{
	json_object *document = saved->conf_doc;
	const json_object *model = member(document, "Model"), *range = member(model, "range");

	plan_clear();
	drop_markers_from(document, n_rows);
	if (!n_rows)
		keep_streams(document, json_object_new_array());
	if (!n_rows || json_object_get_int(member(model, "bins")) <= 0 ||
	    json_object_get_int64(item(range, 0)) > rows[n_rows - 1]->ts ||
	    json_object_get_int64(item(range, 1)) < rows[0]->ts)
		json_object_object_del(document, "Model");
}
