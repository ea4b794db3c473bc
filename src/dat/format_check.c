// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/format_check.h"

#define MAX_FIELDS 4096
#define MAX_NUMBER (1 << 23)
/* The library reads the common fields of any one format in the records of all. */
#define MAX_COMMON_END 32
#define ATTRIBUTE "__attribute__"

struct field {
	struct field_name declared;
	uint32_t offset, size;
};

static bool is_word_char(uint8_t c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static bool skip(struct cursor *in, const char *text)
{
	const bool found = cursor_starts_with(in, text);

	in->at += found ? strlen(text) : 0;
	return found;
}

static void skip_blanks(struct cursor *in)
{
	while (cursor_left(in) && (*in->at == ' ' || *in->at == '\t'))
		in->at++;
}

static bool take_label(struct cursor *in, const char *label)
{
	skip_blanks(in);
	if (!skip(in, label))
		return false;
	skip_blanks(in);
	return true;
}

static struct cursor take_word(struct cursor *in)
{
	size_t length = 0;

	while (length < cursor_left(in) && is_word_char(in->at[length]))
		length++;
	return cursor_take(in, length);
}

/* The library would read a leading 0 as octal. */
static bool take_number(struct cursor *in, const char *label, const char *end, uint32_t *number)
{
	if (!take_label(in, label))
		return false;

	const uint8_t *start = in->at;

	for (*number = 0; cursor_left(in) && g_ascii_isdigit(*in->at) && *number < MAX_NUMBER;)
		*number = *number * 10 + (*in->at++ - '0');
	return in->at > start && (*start != '0' || in->at == start + 1) && skip(in, end);
}

/* Takes what `open` encloses, which is where `in` stands. */
static bool take_enclosed(struct cursor *in, char open, char close)
{
	int depth = 0;

	do {
		const char c = (char)cursor_uint(in, 1);

		/* As in btf_type_tag("user"), which kernels built by clang have. */
		if (c == '"' && open == '(') {
			take_word(in);
			if (skip(in, "\""))
				continue;
		}
		if (!g_ascii_isprint(c) || strchr("\"';\\", c) || (c == '[' && depth))
			return false;
		depth += (c == open) - (c == close);
	} while (depth > 0);
	return true;
}

/* Words and stars, then perhaps a size in brackets, which the name can also follow. */
static bool take_declaration(struct cursor *in, struct field_name *field)
{
	int n_words = 0;

	field->is_dynamic =
		cursor_starts_with(in, "__data_loc") || cursor_starts_with(in, "__rel_loc");
	for (; cursor_left(in) && *in->at != '[' && *in->at != ';'; skip_blanks(in)) {
		if (n_words && (skip(in, "*") || skip(in, ".")))
			continue;
		field->name = take_word(in);
		if (!cursor_left(&field->name))
			return false;
		skip_blanks(in);
		if (cursor_starts_with(in, "(") &&
		    (!n_words || !cursor_equals(&field->name, ATTRIBUTE) ||
		     !take_enclosed(in, '(', ')')))
			return false;
		n_words++;
	}
	field->is_array = cursor_starts_with(in, "[");
	if (field->is_array && !take_enclosed(in, '[', ']'))
		return false;
	skip_blanks(in);
	if (field->is_array && !cursor_starts_with(in, ";"))
		field->name = take_word(in);
	return n_words >= 2 && take_label(in, ";");
}

static bool take_field(struct cursor *in, struct field *field)
{
	uint32_t is_signed;

	if (!take_label(in, "field") || !(take_label(in, ":") || take_label(in, "special:")) ||
	    !take_declaration(in, &field->declared) ||
	    !take_number(in, "offset:", ";", &field->offset) ||
	    !take_number(in, "size:", ";", &field->size) || field->size > FORMAT_MAX_FIELD_SIZE)
		return false;
	if (field->declared.is_dynamic && field->size != sizeof(uint16_t) &&
	    field->size != sizeof(uint32_t))
		return false;
	return skip(in, "\n") || take_number(in, "signed:", ";\n", &is_signed);
}

/* The reader takes these two from where every kernel has them. */
static bool is_misplaced(const struct field *field, bool is_first)
{
	if (cursor_equals(&field->declared.name, "common_type") != is_first)
		return true;
	if (is_first)
		return field->offset || field->size != sizeof(uint16_t);
	return cursor_equals(&field->declared.name, "common_pid") &&
	       (field->offset != sizeof(int32_t) || field->size != sizeof(int32_t));
}

static bool take_common_fields(struct cursor *in, GArray *names)
{
	do {
		struct field field = {0};

		if (names->len >= MAX_FIELDS || !take_field(in, &field) ||
		    field.declared.is_dynamic || field.offset + field.size > MAX_COMMON_END ||
		    is_misplaced(&field, !names->len))
			return false;
		g_array_append_val(names, field.declared);
	} while (!skip(in, "\n"));
	return true;
}

static bool take_own_fields(struct cursor *in, GArray *names)
{
	for (struct field before = {0}, field = {0}; !skip(in, "\n"); before = field) {
		if (names->len >= MAX_FIELDS || !take_field(in, &field))
			return false;
		/* A corrupt digit. Some kernels overstate the size of an array. */
		if (!before.declared.is_array && field.size && field.offset > before.offset &&
		    field.offset < before.offset + before.size)
			return false;
		g_array_append_val(names, field.declared);
	}
	return true;
}

static bool take_heading(struct cursor *in)
{
	uint32_t id;

	if (!take_label(in, "name:"))
		return false;

	const struct cursor name = take_word(in);

	return cursor_left(&name) && skip(in, "\n") && take_number(in, "ID:", "\n", &id) &&
	       skip(in, "format:\n");
}

static bool has_control_characters(struct cursor in)
{
	for (; cursor_left(&in); in.at++)
		if (g_ascii_iscntrl(*in.at) && !g_ascii_isspace(*in.at))
			return true;
	return false;
}

struct format_verdict format_check(struct cursor text)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(struct field_name));
	struct cursor in = text;

	if (!take_heading(&in) || !take_common_fields(&in, names) || !take_own_fields(&in, names))
		return (struct format_verdict){0, "its fields are malformed"};

	const size_t fields_size = in.at - text.at;

	if (!take_label(&in, "print fmt:") || has_control_characters(in))
		return (struct format_verdict){fields_size, "its print format is malformed"};
	switch (print_grammar_check(in, names)) {
	case PRINT_SAFE:
		return (struct format_verdict){cursor_left(&text), NULL};
	case PRINT_UNSUPPORTED:
		return (struct format_verdict){fields_size, NULL};
	default:
		return (struct format_verdict){0, "it prints a field that it does not have"};
	}
}
