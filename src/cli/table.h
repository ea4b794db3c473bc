// SPDX-License-Identifier: LGPL-2.1-or-later
/* Aligned columns for a terminal. Cells are escaped. */
#pragma once

struct table;

/* `headings` are separated by '|'; one that starts with '>' heads a right-aligned column. */
struct table *table_new(const char *headings);

/* Fills the next cell, row by row. */
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);

/* Writes the table to stdout, each line after `indent`, and frees it. */
void table_print(struct table *table, const char *indent);

/* Writes one escaped line to stdout. */
__attribute__((format(printf, 1, 2))) void print_line(const char *format, ...);
