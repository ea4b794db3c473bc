// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads untrusted bytes in a file's byte order. Reading past the end gives zeros and is
 * remembered, so a parser can read several values and check once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at, *end;
	bool big_endian, overran;
};

static inline uint64_t load_uint(const uint8_t *bytes, size_t size, bool big_endian)
{
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;

	switch (size) {
	case 1:
		return *bytes;
	case 2:
		memcpy(&u16, bytes, size);
		return big_endian ? GUINT16_FROM_BE(u16) : GUINT16_FROM_LE(u16);
	case 4:
		memcpy(&u32, bytes, size);
		return big_endian ? GUINT32_FROM_BE(u32) : GUINT32_FROM_LE(u32);
	case 8:
		memcpy(&u64, bytes, size);
		return big_endian ? GUINT64_FROM_BE(u64) : GUINT64_FROM_LE(u64);
	default:
		return 0;
	}
}

static inline void store_uint(uint8_t *bytes, size_t size, bool big_endian, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		bytes[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static inline struct cursor cursor_over(const void *bytes, size_t size, bool big_endian)
{
	const uint8_t *start = (const uint8_t *)(size ? bytes : "");
	const struct cursor in = {start, start + size, big_endian, false};

	return in;
}

static inline size_t cursor_left(const struct cursor *in)
{
	return in->end - in->at;
}

/* The next `size` bytes, as a cursor of their own; an empty one if they are not all there. */
static inline struct cursor cursor_take(struct cursor *in, uint64_t size)
{
	struct cursor part = *in;

	if (size > cursor_left(in)) {
		in->overran = true;
		in->at = in->end;
		return *in;
	}
	in->at += size;
	part.end = in->at;
	return part;
}

static inline uint64_t cursor_uint(struct cursor *in, size_t size)
{
	const struct cursor part = cursor_take(in, size);

	return part.overran ? 0 : load_uint(part.at, size, in->big_endian);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
	return (uint16_t)cursor_uint(in, sizeof(uint16_t));
}

static inline uint32_t cursor_u32(struct cursor *in)
{
	return (uint32_t)cursor_uint(in, sizeof(uint32_t));
}

static inline uint64_t cursor_u64(struct cursor *in)
{
	return cursor_uint(in, sizeof(uint64_t));
}

/* A NUL-terminated string, in place; "" if it has no end. */
static inline const char *cursor_string(struct cursor *in)
{
	const struct cursor part =
		cursor_take(in, strnlen((const char *)in->at, cursor_left(in)) + 1);

	return part.overran ? "" : (const char *)part.at;
}

/* A copy of all that is left, up to its NUL if it has one. */
static inline char *cursor_dup_text(const struct cursor *in)
{
	return g_strndup((const char *)in->at, cursor_left(in));
}

static inline bool cursor_starts_with(const struct cursor *in, const char *text)
{
	return cursor_left(in) >= strlen(text) && !memcmp(in->at, text, strlen(text));
}

static inline bool cursor_equals(const struct cursor *in, const char *text)
{
	return cursor_left(in) == strlen(text) && cursor_starts_with(in, text);
}

/* Consumes `size` bytes and tells whether they are `tag`. */
static inline bool cursor_expect(struct cursor *in, const char *tag, size_t size)
{
	const struct cursor part = cursor_take(in, size);

	return !part.overran && !memcmp(part.at, tag, size);
}
