// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walks a list of options, and finds its way back after one whose id or size is corrupt. */
#include <inttypes.h>

#include "dat/layout.h"

/* With room for those to come. Only a damaged list is held to this. */
#define MAX_LIKELY_ID 63

/* The option at `at`, and the place after it; 0 if there is none that fits. */
static size_t option_at(struct cursor list, size_t at, struct option *option)
{
	const uint8_t *start = list.at;

	cursor_take(&list, at);
	option->id = cursor_u16(&list);
	option->payload = cursor_take(&list, cursor_u32(&list));
	return list.overran || option->id == DAT_OPTION_DONE ? 0 : list.at - start;
}

static bool is_sound(struct cursor list)
{
	struct option option;

	for (size_t at = 0; at < cursor_left(&list);)
		if (!(at = option_at(list, at, &option)))
			return false;
	return true;
}

static size_t likely_option_at(struct cursor list, size_t at)
{
	struct option option;
	const size_t next = option_at(list, at, &option);

	/* Small numbers in a payload look like empty options, which only TRACECLOCK can be. */
	if (option.id > MAX_LIKELY_ID ||
	    (!cursor_left(&option.payload) && option.id != DAT_OPTION_TRACECLOCK))
		return 0;
	return next;
}

/* The first place after `from` from which options lead exactly to the end; else the end. */
static size_t resume_point(struct cursor list, size_t from)
{
	const size_t end = cursor_left(&list);
	g_autofree bool *leads_to_end = g_new0(bool, end + 1);
	size_t first = end;

	leads_to_end[end] = true;
	for (size_t at = end - 1; at > from; at--)
		if ((leads_to_end[at] = leads_to_end[likely_option_at(list, at)]))
			first = at;
	return first;
}

/* The bytes from `*bad` to `*resume` cannot be trusted. */
static void damage_locate(struct cursor list, size_t *bad, size_t *resume)
{
	size_t last = 0, stop = 0;

	for (size_t next; (next = likely_option_at(list, stop)); stop = next)
		last = stop;
	*resume = resume_point(list, last);
	*bad = *resume < stop ? last : stop;
}

int option_list_walk(struct dat_file *file, struct cursor list, const struct dat_extent *place,
		     int (*take)(void *context, struct option *option, struct error *err),
		     void *context, struct error *err)
{
	const size_t end = cursor_left(&list);
	size_t bad = end, resume = end;

	if (!is_sound(list)) {
		damage_locate(list, &bad, &resume);
		file->salvaged = true;
		dat_file_damage(file, "%zu bytes of options at offset %" PRIu64 " are corrupt",
				resume - bad, place->offset + (place->compressed ? 0 : bad));
	}
	for (size_t at = bad ? 0 : resume; at < end; at = at == bad ? resume : at) {
		const uint64_t offset = place->offset + (place->compressed ? 0 : at);
		struct option option;

		at = option_at(list, at, &option);

		const int status = take(context, &option, err);

		if (status == -EBADMSG)
			dat_file_damage(file, "at offset %" PRIu64 ": %s", offset, err->text);
		else if (status)
			return status;
	}
	return 0;
}
