// SPDX-License-Identifier: LGPL-2.1-or-later
/* Estimates a guest's clock as PTP would, from vsock packets that both sides logged. */
#pragma once

#include "clock/map.h"

/* As the virtio specification numbers them. */
#define CLOCK_VSOCK_OP_REQUEST 1
#define CLOCK_VSOCK_OP_DATA 5

struct clock_packet {
	int64_t time; /* on the clock of the side that logged it */
	uint32_t length;
	uint16_t op;
	bool to_guest;
};

/* One side's log of a connection, in order. End it where that side lost events. */
struct clock_packets {
	const struct clock_packet *at;
	size_t n;
};

struct clock_connection {
	struct clock_packets host, guest;
};

/* Host minus guest. No packet arrives before it is sent, so the truth is in [low, high]. */
struct clock_vsock_estimate {
	int64_t guest_time;
	int64_t offset, low, high;
	size_t n_probes;
};

enum clock_vsock_status {
	CLOCK_VSOCK_OK,
	CLOCK_VSOCK_NO_PROBES,	  /* too few round trips */
	CLOCK_VSOCK_UNPAIRED,	  /* nothing tells which receive belongs to which send */
	CLOCK_VSOCK_INCONSISTENT, /* under any steady clock, a packet arrives before it is sent */
};

/* All but `status` is zero unless that is CLOCK_VSOCK_OK. */
struct clock_vsock_fit {
	enum clock_vsock_status status;
	struct clock_vsock_estimate overall; /* with drift, it holds at its `guest_time` */
	struct clock_vsock_estimate *windows;
	size_t n_windows;
	struct clock_shift shift; /* one table */
	double drift_ppm;	  /* 0 if a constant offset fits */
};

/* Pools one guest's connections, less those that cannot be paired. Clear `fit` in any case. */
void clock_vsock_measure(const struct clock_connection *connections, size_t n_connections,
			 struct clock_vsock_fit *fit);

void clock_vsock_fit_clear(struct clock_vsock_fit *fit);
