// SPDX-License-Identifier: LGPL-2.1-or-later
/* From the paths that a user names to the sessions that they hold. */
#pragma once

#include "session/session.h"

struct opened {
	GPtrArray *sessions; /* linked; at least one */
	GPtrArray *warnings; /* about files that were left out or are missing */
	bool flawed;	     /* a trace was unreadable, or named with the wrong peer */
};

/* Fails with -EINVAL if the request itself is wrong. Clear `opened` in any case. */
int sessions_open(const struct request *request, struct opened *opened, struct error *err);
void opened_clear(struct opened *opened);

/* Says that there is more than one session, and names each one's host file. */
int opened_ambiguous(const struct opened *opened, struct error *err);

/* The guest that a request names, in `*guest`; NULL there if it names none. */
int session_requested_guest(const struct session *session, const struct request *request,
			    struct machine **guest, struct error *err);
