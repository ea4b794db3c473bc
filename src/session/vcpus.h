// SPDX-License-Identifier: LGPL-2.1-or-later
/* Every vCPU that the session's hosts ran, whether its guest was traced or not. */
#pragma once

#include "session/pass.h"
#include "vm/vcpu.h"

/*
 * Reads what it takes, to the depth of WANT_STATES or beyond, and returns an array of struct
 * vcpu, which is valid as long as the session does not change. NULL if it was cancelled. Guest
 * tasks are unknown without WANT_TIMELINES.
 */
GPtrArray *session_vcpus(struct session *session, unsigned wants, const struct progress *progress);

/* From the first event of the outermost host to its last, unless the options say otherwise. */
struct time_range session_range(const struct session *session);

/* Adds what cannot be told for lack of events, and how to record them. */
void session_add_advice(const struct session *session, GPtrArray *advice);
