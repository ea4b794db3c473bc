// SPDX-License-Identifier: LGPL-2.1-or-later
/* The primitive encodings of trace.dat, in the configured byte order. */
#ifndef GEN_BYTES_H
#define GEN_BYTES_H

#include "util.h"

void bytes_store(void *at, uint64_t value, int size);

void bytes_add_int(GString *out, uint64_t value, int size);
/* With its NUL. */
void bytes_add_string(GString *out, const char *text);
/* After a length of length_size bytes, and with no NUL. */
void bytes_add_text(GString *out, const char *text, int length_size);
/* u32 packed size, u32 plain size, and the data as the configured compressor packs it. */
void bytes_add_compressed(GString *out, const void *data, size_t size);

#endif
