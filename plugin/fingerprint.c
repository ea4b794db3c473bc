// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fingerprint.h"

#include <inttypes.h>

/* Enough to reach the last events' times. Saved sessions depend on it. */
#define TAIL_SIZE 65536

char *fingerprint_of(const struct dat_file *file)
{
	const size_t size = MIN(file->size, TAIL_SIZE);
	g_autofree uint8_t *tail = g_malloc(size);
	struct error err;
	const bool is_read = !dat_file_read(file, file->size - size, tail, size, &err);
	g_autofree char *sum =
		g_compute_checksum_for_data(G_CHECKSUM_MD5, tail, is_read ? size : 0);

	return g_strdup_printf("%" PRIu64 "-%" PRIx64 "-%s", file->size, file->trace_id, sum);
}
