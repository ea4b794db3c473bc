// SPDX-License-Identifier: LGPL-2.1-or-later
/* Pairs the sends of a vsock connection with their receives, and those into round trips. */
#pragma once

#include <glib.h>

#include "clock/vsock.h"

/* The times of one packet, at its sender and at its receiver. */
struct transit {
	int64_t sent, received;
};

/* A packet to the guest, and the next one back. */
struct probe {
	struct transit in, out;
};

/* Appends to an array of struct probe. False if both sides have data that cannot be paired. */
bool probes_collect(const struct clock_connection *connection, GArray *probes);
