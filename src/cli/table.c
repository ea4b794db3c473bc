// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/table.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define GAP 2
#define ELLIPSIS "..."
#define LINE_WIDTH 100
#define MIN_NARROWED_WIDTH 16

struct table {
	char **headings;
	guint n_columns;
	GPtrArray *cells;
};

struct table *table_new(const char *headings)
{
	struct table *table = g_new0(struct table, 1);

	table->headings = g_strsplit(headings, "|", 0);
	table->n_columns = g_strv_length(table->headings);
	table->cells = g_ptr_array_new_with_free_func(g_free);
	for (char **heading = table->headings; *heading; heading++)
		table_cell(table, "%s", *heading + strspn(*heading, ">~"));
	return table;
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(table->cells, text_escaped_vprintf(format, args));
	va_end(args);
}

void table_take(struct table *table, char *text)
{
	table_cell(table, "%s", text ? text : "-");
	g_free(text);
}

static int character_width(const char *text)
{
	const gunichar c = g_utf8_get_char(text);

	return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

static int display_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

/* A pipe or a file takes lines of any length. */
static int output_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? INT_MAX : MAX(size.ws_col, LINE_WIDTH);
}

static void append_cut(GString *line, const char *text, int room)
{
	const char *end = text;

	if (display_width(text) <= room) {
		g_string_append(line, text);
		return;
	}
	for (room -= (int)strlen(ELLIPSIS); (room -= character_width(end)) >= 0;)
		end = g_utf8_next_char(end);
	g_string_append_len(line, text, end - text);
	g_string_append(line, ELLIPSIS);
}

static void line_print(GString *line, const char *indent)
{
	printf("%s%s\n", indent, g_strchomp(line->str));
	g_string_truncate(line, 0);
}

static bool is_right_aligned(const struct table *table, guint column)
{
	return *table->headings[column] == '>';
}

/* Narrows the widest columns of text until all but a last one of text fit in a line. */
static void narrow(const struct table *table, int *widths)
{
	const guint last = table->n_columns - 1;
	int excess = -LINE_WIDTH + (is_right_aligned(table, last) ? widths[last] : 0);

	for (guint i = 0; i < last; i++)
		excess += widths[i] + GAP;
	for (; excess > 0; excess--) {
		int *widest = NULL;

		for (guint i = 0; i < last; i++)
			if (!is_right_aligned(table, i) &&
			    widths[i] > (widest ? *widest : MIN_NARROWED_WIDTH))
				widest = &widths[i];
		if (widest)
			--*widest;
	}
}

void table_print(struct table *table, const char *indent)
{
	g_autofree int *widths = g_new0(int, table->n_columns);
	g_autoptr(GString) line = g_string_new(NULL);
	char *const *cells = (char *const *)table->cells->pdata;
	const int line_width = output_width();

	for (guint i = 0; i < table->cells->len; i++)
		widths[i % table->n_columns] =
			MAX(widths[i % table->n_columns], display_width(cells[i]));
	narrow(table, widths);
	for (guint i = 0; i < table->cells->len; i++) {
		const guint column = i % table->n_columns;
		const int padding = widths[column] - display_width(cells[i]);
		const bool right = is_right_aligned(table, column);

		if (*table->headings[column] == '~' &&
		    line_width - display_width(line->str) >= MIN_NARROWED_WIDTH) {
			append_cut(line, cells[i], line_width - display_width(line->str));
			line_print(line, indent);
			continue;
		}
		/* A last cell that does not fit gets a line of its own. */
		if (column + 1 == table->n_columns && !right && column &&
		    display_width(line->str) + display_width(cells[i]) > LINE_WIDTH) {
			line_print(line, indent);
			g_string_printf(line, "%*s", MAX(LINE_WIDTH - display_width(cells[i]), 0),
					"");
		}
		g_string_append_printf(line, "%*s%s%*s", right ? padding : 0, "", cells[i],
				       GAP + (right ? 0 : MAX(padding, 0)), "");
		/* After a cell that overflows its column, the row goes on in the next line. */
		if (padding < 0) {
			const int reached = display_width(line->str) + padding;

			line_print(line, indent);
			g_string_printf(line, "%*s", reached, "");
		}
		if (column + 1 == table->n_columns)
			line_print(line, indent);
	}
	g_strfreev(table->headings);
	g_ptr_array_unref(table->cells);
	g_free(table);
}

void table_print_titled(struct table *table, const char *title)
{
	if (table->cells->len == table->n_columns)
		g_ptr_array_set_size(table->cells, 0);
	else
		printf("\n%s%s", title ? title : "", title ? "\n" : "");
	table_print(table, "");
}

void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = text_escaped_vprintf(format, args);
	va_end(args);

	puts(line);
}
