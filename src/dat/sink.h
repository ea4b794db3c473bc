// SPDX-License-Identifier: LGPL-2.1-or-later
/* A file that is being written, largely from the bytes of another. */
#pragma once

#include "dat/file.h"

struct dat_sink {
	int fd;
	/* Told now and then how much has been copied, from 0 to 1. False cancels. May be NULL. */
	bool (*report)(void *context, double fraction);
	void *context;
};

int dat_sink_write(const struct dat_sink *sink, uint64_t offset, const void *bytes, size_t size,
		   struct error *err);

/* Copies the file's bytes in [from, until) to `offset`. */
int dat_sink_copy(const struct dat_sink *sink, uint64_t offset, const struct dat_file *file,
		  uint64_t from, uint64_t until, struct error *err);
