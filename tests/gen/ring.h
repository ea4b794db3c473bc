// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One CPU's ring-buffer pages. A file needs each CPU's pages together, but they fill in turns,
 * so full ones wait in an unnamed spool file that all rings share.
 */
#ifndef GEN_RING_H
#define GEN_RING_H

#include "util.h"

struct ring {
	char *chunk;	 /* the pages not yet spooled; the last is being filled */
	int n_pages;	 /* closed pages in the chunk */
	int used;	 /* bytes of records in the open page */
	uint64_t time;	 /* of the latest record */
	GArray *extents; /* where the spool holds this ring's chunks */
	uint64_t size;	 /* of those together */

	uint64_t missed; /* events lost just before the open page */
	bool missed_counted;
	uint64_t n_events, n_lost;
};

void ring_init(struct ring *ring);
void ring_release(struct ring *ring);

/* Returns zeroed room for one record. */
char *ring_reserve(struct ring *ring, uint64_t time, int size);
/* Starts a page that says that events were lost, and if counted, how many. */
void ring_mark_lost(struct ring *ring, uint64_t n_lost, bool counted);
/* Spools what is left, after which size is final. */
void ring_finish(struct ring *ring);
void ring_copy(const struct ring *ring, FILE *out);

/* Appends trace.dat's block that describes pages and record headers. */
void ring_add_headers(GString *out);

#endif
