// SPDX-License-Identifier: LGPL-2.1-or-later
#include "admission.h"

#include "arenas.h"
#include "base/array.h"
#include "base/memory.h"
#include "base/text.h"
#include "hooks.h"
#include "session/footprint.h"
#include "session/list.h"
#include "session/prepare.h"
#include "streams.h"

/* The heap grows in large steps during a load, and an arena may have been made before we came. */
#define UNTOUCHED_ADDRESSES (96 << 20)

static int request_for(const char *path, struct request *request, struct error *err)
{
	const char *const paths[] = {path, NULL};

	if (list_sniff(path))
		return list_read(path, request, err);
	request->paths = g_strdupv((char **)paths);
	request->no_peers = !g_file_test(path, G_FILE_TEST_IS_DIR);
	return 0;
}

static int session_choose(struct admission *admission, struct error *err)
{
	const struct opened *opened = &admission->opened;
	struct machine *guest;
	int index = 0;

	if (opened->sessions->len > 1)
		index = window_hooks.choose_session ? window_hooks.choose_session(opened) : -1;
	if (index < 0) {
		const int status = opened_ambiguous(opened, err);

		return window_hooks.choose_session ? -ECANCELED : status;
	}
	admission->chosen = opened->sessions->pdata[index];
	if (session_requested_guest(admission->chosen, &admission->request, &guest, err))
		return -EINVAL;
	if (guest)
		session_keep_guest(admission->chosen, guest);
	return 0;
}

static int leave_out_loaded(GPtrArray *machines, struct error *err)
{
	ptr_array_for_each(const struct machine, loaded, streams_session()->machines)
		for (guint i = machines->len; i--;) {
			const struct dat_file *file = ((struct machine *)machines->pdata[i])->file;

			if (!dat_file_is_same(file, loaded->file))
				continue;
			if (machines->len == 1)
				return error_set(err, -EEXIST, "%s: it is open already",
						 file->path);
			g_ptr_array_remove_index(machines, i);
		}
	return 0;
}

/* What is loaded is counted anew, or freed. */
static uint64_t memory_for_all_rows(void)
{
	const uint64_t available = memory_available() + streams_n_rows() * FOOTPRINT_ROW_BYTES;

	return available - MIN(addresses_are_limited() ? UNTOUCHED_ADDRESSES : 0, available);
}

int admission_check_size(const struct session *session, struct error *err)
{
	const bool has_window = window_hooks.changed;
	const guint max_streams = has_window ? MAX_WINDOW_STREAMS : MAX_STREAMS;
	guint n_streams = 0;

	ptr_array_for_each(const struct machine, machine, session->machines)
		n_streams += machine->file->buffers->len;
	if (n_streams > max_streams)
		return error_set(err, -E2BIG,
				 "%s: that makes %u streams, one for each buffer of each file, and "
				 "KernelShark holds %u; open fewer, with --guest or --no-peers",
				 session->reference->file->path, n_streams, max_streams);
	return footprint_check(session, memory_for_all_rows(),
			       has_window ? FOOTPRINT_LISTED_ROW_BYTES : FOOTPRINT_ROW_BYTES, err);
}

static bool has_rows(const struct session *session, guint first_new)
{
	for (guint i = first_new; i < session->machines->len; i++)
		if (machine_has_events_in(session->machines->pdata[i], session->options.from,
					  session->options.to))
			return true;
	return false;
}

static int check_for_rows(struct session *session, guint first_new, struct error *err)
{
	const struct machine *first = session->machines->pdata[first_new];
	const bool has_range =
		session->options.from != INT64_MIN || session->options.to != INT64_MAX;

	if (has_rows(session, first_new))
		return 0;
	/* A guest that was recorded apart comes into the range only as it is aligned. */
	if (has_range && first_new && session_read(session, WANT_ALIGNMENT, NULL) &&
	    has_rows(session, first_new))
		return 0;
	if (first->file->damage->len)
		return error_set(err, -EBADMSG, "%s", (char *)first->file->damage->pdata[0]);
	return error_set(err, -ENODATA, "%s: there are no events to show%s", first->file->path,
			 has_range ? " between --from and --to" : "");
}

static int check(struct session *session, guint first_new, struct error *err)
{
	session_link(session);

	const int status = admission_check_size(session, err);

	return status ? status : check_for_rows(session, first_new, err);
}

/* The new machines' times depend on those that are loaded, so they join them for the check. */
static int check_beside(const struct session *chosen, struct session *loaded, struct error *err)
{
	const guint first_new = loaded->machines->len;

	g_ptr_array_extend(loaded->machines, chosen->machines, NULL, NULL);

	const int status = check(loaded, first_new, err);

	while (loaded->machines->len > first_new)
		g_ptr_array_steal_index(loaded->machines, loaded->machines->len - 1);
	session_link(loaded);
	return status;
}

static int decide(struct admission *admission, enum admission_way way, struct error *err)
{
	struct request request = {0};
	int status = request_for(admission->path, &request, err);

	if (!status)
		status = sessions_open(&request, &admission->opened, err);
	admission->request = request;
	if (!status)
		status = session_choose(admission, err);
	if (status || !admission->chosen)
		return status;

	struct session *loaded = streams_session();

	if (way == ADMIT_INSTEAD || !loaded->machines->len)
		return check(admission->chosen, 0, err);
	if (way == ADMIT_BESIDE_ONCE && leave_out_loaded(admission->chosen->machines, err))
		return -EEXIST;
	return check_beside(admission->chosen, loaded, err);
}

int admission_ask(const char *path, enum admission_way way, struct admission **admission,
		  struct error *err)
{
	arenas_share_if_limited();
	*admission = g_new0(struct admission, 1);
	(*admission)->path = g_strdup(path);

	const int status = decide(*admission, way, err);

	if (status && (*admission)->opened.warnings)
		ptr_array_for_each(const char, warning, (*admission)->opened.warnings)
			text_complain("%s", warning);
	if (status)
		g_clear_pointer(admission, admission_free);
	return status;
}

void admission_free(struct admission *admission)
{
	opened_clear(&admission->opened);
	request_clear(&admission->request);
	g_free(admission->path);
	g_free(admission);
}
