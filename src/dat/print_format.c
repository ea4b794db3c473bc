// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/print_format.h"

#include <inttypes.h>

#define MAX_RECORD_SIZE 256

static bool mentions(const struct tep_print_arg *arg, const char *field)
{
	if (!arg)
		return false;
	if (arg->type == TEP_PRINT_OP)
		return mentions(arg->op.left, field) || mentions(arg->op.right, field);
	if (arg->type == TEP_PRINT_TYPE)
		return mentions(arg->typecast.item, field);
	return arg->type == TEP_PRINT_FIELD && !g_strcmp0(arg->field.name, field);
}

/* Counts `skip` down for each table that it passes. */
static const struct tep_print_flag_sym *table_find(const struct tep_print_arg *arg,
						   const char *field, int *skip)
{
	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_SYMBOL)
		return mentions(arg->symbol.field, field) && !(*skip)-- ? arg->symbol.symbols
									: NULL;
	if (arg->type != TEP_PRINT_OP)
		return NULL;

	const struct tep_print_flag_sym *table = table_find(arg->op.left, field, skip);

	return table ? table : table_find(arg->op.right, field, skip);
}

const char *dat_value_name(struct dat_formats *formats, int id, const char *field, int table,
			   uint64_t value)
{
	const struct tep_event *event = dat_formats_event(formats, id);
	const bool is_wide = dat_formats_field(formats, id, field).size == sizeof(uint64_t);
	const struct tep_print_flag_sym *entry = NULL;

	for (const struct tep_print_arg *arg = event ? event->print_fmt.args : NULL; arg && !entry;
	     arg = arg->next)
		entry = table_find(arg, field, &table);
	for (; entry; entry = entry->next) {
		char *end = NULL;
		const uint64_t listed = entry->value ? g_ascii_strtoull(entry->value, &end, 0) : 0;

		/* A table has -1 for a field of 32 bits, and can have names of enums for numbers.
		 */
		if (end != entry->value &&
		    (is_wide ? listed == value : (uint32_t)listed == (uint32_t)value))
			return entry->str;
	}
	return NULL;
}

static bool fits_record(const struct tep_event *event)
{
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		if (field->offset < 0 || field->size < 0 ||
		    (int64_t)field->offset + field->size > MAX_RECORD_SIZE)
			return false;
	return true;
}

/* Prints a record that is all zeros but for the state. */
char *dat_task_state_name(struct dat_formats *formats, int64_t state)
{
	static const char label[] = "prev_state=";
	const int id = dat_formats_id(formats, "sched", "sched_switch");
	const struct dat_field field = dat_formats_field(formats, id, "prev_state");
	struct tep_event *event = dat_formats_event(formats, id);
	uint8_t data[MAX_RECORD_SIZE + DAT_RECORD_SLACK] = {0};
	struct tep_record record = {.data = data, .size = MAX_RECORD_SIZE};
	struct trace_seq text;

	trace_seq_init(&text);
	if (field.size && field.size <= sizeof(state) && fits_record(event)) {
		store_uint(data, sizeof(uint16_t), field.big_endian, id);
		store_uint(data + field.offset, field.size, field.big_endian, state);
		event->flags |= TEP_EVENT_FL_NOHANDLE;
		dat_formats_print(formats, id, record, &text);
	}
	trace_seq_terminate(&text);

	const char *word = strstr(text.buffer, label);
	char *name = word ? g_strndup(word + strlen(label), strcspn(word + strlen(label), " "))
			  : g_strdup_printf("%" PRId64, state);

	trace_seq_destroy(&text);
	return name;
}
