// SPDX-License-Identifier: LGPL-2.1-or-later
/* About how many events a session has in a range of time, from a sample of its blocks. */
#pragma once

#include "session/session.h"

struct estimate;

/* The session must be linked, and outlive the estimate. */
struct estimate *estimate_new(const struct session *session);
void estimate_free(struct estimate *estimate);

double estimate_events(struct estimate *estimate, int64_t from, int64_t to);

/* In all the recording: the KVM and scheduler events, of which states are made. */
double estimate_state_events(const struct estimate *estimate);

/* Of the reference machine's first event. */
int64_t estimate_start(const struct estimate *estimate);

/* More events than the session can have. Decodes nothing. */
double estimate_ceiling(const struct session *session);
