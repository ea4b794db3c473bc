// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/export.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/files.h"
#include "out/interval_csv.h"
#include "out/staging.h"
#include "out/tracks.h"
#include "session/prepare.h"

static int format_choose(struct export_job *job, struct error *err)
{
	g_autofree char *path = g_ascii_strdown(job->path, -1);

	job->format = g_str_has_suffix(path, ".csv") ? EXPORT_CSV : EXPORT_JSON;
	if (job->format == EXPORT_CSV || g_str_has_suffix(path, ".json"))
		return 0;
	return error_set(err, -EINVAL, "%s: the name must end in .json or .csv", job->path);
}

/* Going by the content guards the inputs under any name, and also their peers. */
static int target_check(const char *path, struct error *err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat status;

	if (stat(folder, &status))
		return error_set(err, -EIO, "%s: cannot create it: %s", path, g_strerror(errno));
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error_set(err, -EEXIST, "%s is not a regular file", path);
	if (file_starts_with(path, DAT_MAGIC, DAT_MAGIC_SIZE))
		return error_set(err, -EEXIST, "%s is a trace, and is not replaced", path);
	return 0;
}

/* The pipeline follows only guests' tasks by itself. The host's ride along on its first pass. */
static bool read_for_tracks(struct session *session, const struct progress *progress)
{
	const unsigned wants = WANT_CENSUS | WANT_ALIGNMENT | WANT_TIMELINES | WANT_REASONS;

	if (!machine_read(session, session->reference, wants, progress) ||
	    !session_read(session, wants, progress))
		return false;
	ptr_array_for_each(struct machine, machine, session->machines)
		if (!machine_read(session, machine, WANT_TIMELINES, progress))
			return false;
	return true;
}

int export_prepare(struct export_job *job, const struct progress *progress, struct error *err)
{
	int status = format_choose(job, err);

	if (!status)
		status = target_check(job->path, err);
	if (!status && job->format == EXPORT_JSON && !read_for_tracks(job->session, progress))
		status = error_set(err, -ECANCELED, "cancelled");
	return status;
}

static int spool_fill(struct export_job *job, const struct dat_sink *sink, struct error *err)
{
	g_autofree struct spool *spool = g_new0(struct spool, 1);

	spool->sink = *sink;
	spool->err = err;
	job->n_records =
		(job->format == EXPORT_CSV ? interval_csv_write : tracks_write)(job, spool);
	spool_flush(spool);
	job->size = spool->written;
	return spool->status;
}

int export_write(struct export_job *job, const struct progress *progress, struct error *err)
{
	/* A link is written through, as a shell does. */
	g_autofree char *linked =
		g_file_test(job->path, G_FILE_TEST_IS_SYMLINK) ? realpath(job->path, NULL) : NULL;
	struct staging *staging = staging_new(STAGING_REPLACE);
	struct machine_progress writing = {progress, job->session->reference};
	mode_t mode = DEFFILEMODE;

	ptr_array_for_each(const struct machine, machine, job->session->machines)
		mode &= staging_mode_like(machine->file);

	struct dat_sink sink;
	int status = staging_add(staging, linked ? linked : job->path, mode, &writing, &sink, err);

	if (!status)
		status = staging_close(staging, spool_fill(job, &sink, err), err);
	if (!status)
		status = staging_commit(staging, err);
	staging_free(staging);
	return status;
}

char *export_summary(const struct export_job *job)
{
	return g_strdup_printf("Wrote %" PRIu64 " %s (%" PRIu64 " kB) to %s.", job->n_records,
			       job->format == EXPORT_CSV ? "rows" : "slices",
			       (job->size + 999) / 1000, job->path);
}

const char *export_caveat(const struct export_job *job)
{
	return job->format == EXPORT_JSON && job->session->reference->in_ticks
		       ? "the files count ticks, so a viewer shows each tick as a nanosecond; "
			 "--tsc-khz gives the rate"
		       : NULL;
}
