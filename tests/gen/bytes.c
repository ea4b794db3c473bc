// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bytes.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "config.h"

#define ZSTD_LEVEL 3 /* as trace-cmd records */

void bytes_store(void *at, uint64_t value, int size)
{
	uint64_t ordered =
		config.big_endian ? GUINT64_TO_BE(value << (64 - 8 * size)) : GUINT64_TO_LE(value);

	memcpy(at, &ordered, size);
}

void bytes_add_int(GString *out, uint64_t value, int size)
{
	char stored[sizeof(value)];

	bytes_store(stored, value, size);
	g_string_append_len(out, stored, size);
}

void bytes_add_string(GString *out, const char *text)
{
	g_string_append(out, text);
	g_string_append_c(out, '\0');
}

void bytes_add_text(GString *out, const char *text, int length_size)
{
	bytes_add_int(out, strlen(text), length_size);
	g_string_append(out, text);
}

static size_t pack_zstd(void *packed, size_t room, const void *data, size_t size)
{
	static ZSTD_CCtx *context;

	if (!context) {
		context = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
		/* Real recordings leave it out, so a reader must not depend on it. */
		ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
	}

	size_t result = ZSTD_compress2(context, packed, room, data, size);

	if (ZSTD_isError(result))
		die(EXIT_IO, "zstd: %s", ZSTD_getErrorName(result));
	return result;
}

static size_t pack_zlib(void *packed, size_t room, const void *data, size_t size)
{
	uLongf packed_size = room;
	int result = compress2(packed, &packed_size, data, size, Z_BEST_SPEED);

	if (result != Z_OK)
		die(EXIT_IO, "zlib: %s", zError(result));
	return packed_size;
}

void bytes_add_compressed(GString *out, const void *data, size_t size)
{
	size_t room = MAX(ZSTD_compressBound(size), compressBound(size));
	g_autofree char *packed = g_malloc(room);
	size_t packed_size = config.compression == COMPRESSION_ZSTD
				     ? pack_zstd(packed, room, data, size)
				     : pack_zlib(packed, room, data, size);

	bytes_add_int(out, packed_size, 4);
	bytes_add_int(out, size, 4);
	g_string_append_len(out, packed, (gssize)packed_size);
}
