// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the fuzz targets share. A target states what must hold with g_assert_*(). */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory with that content; valid until the next call. */
const char *fuzz_file(const void *bytes, size_t size);
