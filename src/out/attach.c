// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/attach.h"

#include <sys/stat.h>

#include "base/array.h"
#include "out/copy.h"
#include "out/staging.h"
#include "session/prepare.h"

static void copy_clear(void *data)
{
	struct copy *copy = data;

	retiming_clear(&copy->retiming);
	g_free(copy->path);
}

static int paths_choose(const struct session *session, const char *folder, GArray *copies,
			struct error *err)
{
	ptr_array_for_each(struct machine, machine, session->machines) {
		g_autofree char *name = g_path_get_basename(machine->file->path);
		const struct copy copy = {.machine = machine,
					  .path = g_build_filename(folder, name, NULL)};

		g_array_append_val(copies, copy);
		array_for_each(const struct copy, other, copies)
			if (other->machine != machine && !strcmp(other->path, copy.path))
				return error_set(err, -EEXIST,
						 "%s and %s share a name; nothing was written",
						 other->machine->file->path, machine->file->path);
		if (staging_check(copy.path, err))
			return -EEXIST;
	}
	return 0;
}

static bool id_is_taken(const GArray *copies, uint64_t trace_id)
{
	array_for_each(const struct copy, copy, copies)
		if (copy->trace_id == trace_id)
			return true;
	return false;
}

/* Two files with no id may have the same content. */
static void ids_choose(GArray *copies)
{
	array_for_each(struct copy, copy, copies) {
		uint64_t trace_id = copy_trace_id(copy->machine->file);

		while (!copy->machine->file->trace_id && id_is_taken(copies, trace_id))
			trace_id += 2;
		copy->trace_id = trace_id;
	}
}

static bool clock_choose(const struct session *session, const GArray *copies, struct copy *copy,
			 const struct progress *progress)
{
	const bool raw = session->options.clock == CLOCK_MODE_RAW;

	copy->retimed = raw || machine_is_aligned(copy->machine);
	if (!copy->retimed)
		return true;
	array_for_each(const struct copy, other, copies)
		if (!raw && other->machine == copy->machine->host)
			copy->host = other;
	return retiming_find(&copy->retiming, session, copy->machine,
			     copy->host ? &copy->host->retiming : NULL, progress);
}

static bool clocks_choose(const struct session *session, GArray *copies,
			  const struct progress *progress)
{
	for (int depth = 0; depth < CLOCK_MAX_NESTING; depth++)
		array_for_each(struct copy, copy, copies)
			if (machine_depth(copy->machine) == depth &&
			    !clock_choose(session, copies, copy, progress))
				return false;
	return true;
}

static int copy_write(const struct copy *copy, const GArray *copies, struct staging *staging,
		      const struct progress *progress, struct error *err)
{
	const struct dat_file *file = copy->machine->file;
	struct machine_progress writing = {progress, copy->machine};
	struct dat_sink sink;

	if (staging_add(staging, copy->path, staging_mode_like(file), &writing, &sink, err))
		return -EIO;

	const struct dat_edit edit = copy_edit(copy, copies);
	const int status = dat_rewrite(file, &edit, &sink, err);

	g_byte_array_unref(edit.added);
	return staging_close(staging, status, err);
}

static int copies_write(const GArray *copies, const char *folder, const struct progress *progress,
			struct error *err)
{
	if (g_mkdir_with_parents(folder, ACCESSPERMS))
		return error_set(err, -EIO, "%s: cannot create the folder: %s", folder,
				 g_strerror(errno));

	struct staging *staging = staging_new(STAGING_KEEP);
	int status = 0;

	array_for_each(const struct copy, copy, copies)
		if (!status)
			status = copy_write(copy, copies, staging, progress, err);
	if (!status)
		status = staging_commit(staging, err);
	staging_free(staging);
	return status;
}

static void report_fill(struct attach_report *report, const GArray *copies)
{
	array_for_each(const struct copy, copy, copies) {
		const struct attached_file file = {copy->machine, g_strdup(copy->path),
						   copy->trace_id, copy->host};

		g_array_append_val(report->files, file);
		copy_add_warnings(copy, report->warnings);
	}
}

int attach_write(struct session *session, const char *folder, const struct progress *progress,
		 struct attach_report *report, struct error *err)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct copy));

	g_array_set_clear_func(copies, copy_clear);
	report->files = g_array_new(FALSE, FALSE, sizeof(struct attached_file));
	report->warnings = g_ptr_array_new_with_free_func(g_free);

	int status = paths_choose(session, folder, copies, err);

	if (status)
		return status;
	if (!session_read(session, WANT_CENSUS | WANT_ALIGNMENT, progress) ||
	    !clocks_choose(session, copies, progress))
		return error_set(err, -ECANCELED, "cancelled");
	ids_choose(copies);
	status = copies_write(copies, folder, progress, err);
	if (!status)
		report_fill(report, copies);
	return status;
}

void attach_report_clear(struct attach_report *report)
{
	array_for_each(struct attached_file, file, report->files)
		g_free(file->path);
	g_array_unref(report->files);
	g_ptr_array_unref(report->warnings);
}
