// SPDX-License-Identifier: LGPL-2.1-or-later
/* Aligned columns for a terminal. Cells are escaped. */
#pragma once

struct table;

/*
 * `headings` are separated by '|'; one that starts with '>' heads a right-aligned column. If the
 * last starts with '~', its cells stay in their row: a terminal gets as much of each as fits.
 */
struct table *table_new(const char *headings);

/* Fills the next cell, row by row. */
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);

/* As above, with a text that is then freed; NULL is a dash. */
void table_take(struct table *table, char *text);

/* Writes the table to stdout, each line after `indent`, and frees it. */
void table_print(struct table *table, const char *indent);

/* As above, after an empty line and the title, if any. A table with no rows writes nothing. */
void table_print_titled(struct table *table, const char *title);

/* Writes one escaped line to stdout. */
__attribute__((format(printf, 1, 2))) void print_line(const char *format, ...);
