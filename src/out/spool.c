// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/spool.h"

static void spool_write(struct spool *spool, const char *text, size_t length)
{
	const struct dat_sink *sink = &spool->sink;

	if (!spool->status && sink->report && !sink->report(sink->context, spool->fraction))
		spool->status = error_set(spool->err, -ECANCELED, "cancelled");
	if (!spool->status)
		spool->status = dat_sink_write(sink, spool->written, text, length, spool->err);
	spool->written += length;
}

void spool_flush(struct spool *spool)
{
	spool_write(spool, spool->bytes, spool->used);
	spool->used = 0;
}

void spool_overflow(struct spool *spool, const char *text, size_t length)
{
	spool_flush(spool);
	spool_write(spool, text, length);
}

/* printf() would take most of an export's time. */
void spool_decimal(struct spool *spool, int64_t value, int decimals)
{
	char text[sizeof("-9223372036854775808.")];
	char *const end = text + sizeof(text), *first = end;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	for (int i = 0; i < decimals; i++, rest /= 10)
		*--first = (char)('0' + rest % 10);
	if (decimals)
		*--first = '.';
	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--first = '-';
	spool_put(spool, first, end - first);
}
