// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vsock packets that a machine logged, by connection. */
#pragma once

#include "clock/vsock.h"
#include "dat/formats.h"
#include "dat/merge.h"

struct packet_log;

/* NULL if the file has no vsock events' formats. `is_host` tells which end of a connection it is.
 */
struct packet_log *packet_log_new(struct dat_formats *formats, bool is_host);
void packet_log_free(struct packet_log *log);

/* Whether the event is a send from a host to one of its guests. */
bool packet_is_from_host(const struct packet_log *log, const struct dat_event *event);

/* For a merge of all of the machine's events. Finish the log with that merge's losses. */
struct dat_observer packet_log_observer(struct packet_log *log);
void packet_log_finish(struct packet_log *log, const GArray *losses);

bool packet_log_is_empty(const struct packet_log *log);

/* An array of struct clock_connection, for those that both logs have. It points into them. */
GArray *packet_logs_pair(const struct packet_log *host, const struct packet_log *guest);
