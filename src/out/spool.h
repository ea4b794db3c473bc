// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Text on its way to a file, in millions of small pieces. After a failure or a cancel it drops what
 * it is given, so a writer need only look at `status` to stop early.
 */
#pragma once

#include <string.h>

#include "dat/sink.h"

#define SPOOL_SIZE (256 << 10)

struct spool {
	struct dat_sink sink;
	struct error *err;
	int status;
	double fraction; /* of the work that is done; the writer keeps it up to date */
	uint64_t written;
	size_t used;
	char bytes[SPOOL_SIZE];
};

void spool_flush(struct spool *spool);
void spool_overflow(struct spool *spool, const char *text, size_t length);

static inline void spool_put(struct spool *spool, const char *text, size_t length)
{
	if (G_UNLIKELY(length > SPOOL_SIZE - spool->used)) {
		spool_overflow(spool, text, length);
		return;
	}
	memcpy(spool->bytes + spool->used, text, length);
	spool->used += length;
}

static inline void spool_text(struct spool *spool, const char *text)
{
	spool_put(spool, text, strlen(text));
}

static inline void spool_string(struct spool *spool, const GString *text)
{
	spool_put(spool, text->str, text->len);
}

/* `value` over ten to the power of `decimals`, with that many decimals; up to 18. */
void spool_decimal(struct spool *spool, int64_t value, int decimals);

static inline void spool_integer(struct spool *spool, int64_t value)
{
	spool_decimal(spool, value, 0);
}
