// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/layout.h"

#define READ_AHEAD 16384
#define MAX_STRING_SIZE 256

struct window window_at(const struct dat_file *file, uint64_t offset)
{
	return (struct window){.file = file, .offset = offset, .held = g_byte_array_new()};
}

void window_clear(struct window *window)
{
	g_byte_array_unref(window->held);
}

static uint64_t window_left(const struct window *window)
{
	return dat_file_holds(window->file, window->offset, UINT64_MAX);
}

void window_skip(struct window *window, uint64_t size)
{
	if (size > window_left(window))
		window->overran = true;
	else
		window->offset += size;
}

struct cursor window_peek(struct window *window, uint64_t size)
{
	struct error err;

	size = MIN(MIN(size, window_left(window)), DAT_MAX_SECTION_SIZE);
	if (window->offset < window->held_offset ||
	    window->offset + size > window->held_offset + window->held->len) {
		window->held_offset = window->offset;
		g_byte_array_set_size(window->held,
				      MIN(MAX(size, READ_AHEAD), window_left(window)));
		if (dat_file_read(window->file, window->offset, window->held->data,
				  window->held->len, &err))
			size = g_byte_array_set_size(window->held, 0)->len;
	}
	return cursor_over(size ? window->held->data + (window->offset - window->held_offset)
				: NULL,
			   size, window->file->big_endian);
}

struct cursor window_take(struct window *window, uint64_t size)
{
	struct cursor ahead = window_peek(window, size <= window_left(window) ? size : 0);
	const struct cursor part = cursor_take(&ahead, size);

	window->offset += cursor_left(&part);
	window->overran |= part.overran;
	return part;
}

const char *window_string(struct window *window)
{
	struct cursor ahead = window_peek(window, MAX_STRING_SIZE);
	const char *string = cursor_string(&ahead);

	window_skip(window, strlen(string) + 1);
	window->overran |= ahead.overran;
	return string;
}

uint64_t window_uint(struct window *window, size_t size)
{
	struct cursor part = window_take(window, size);

	return cursor_uint(&part, size);
}
