// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libtraceevent takes lengths, indexes and divisors from a record as they come. These functions
 * work them out first. The record must hold all of its format's fields.
 */
#pragma once

#include <event-parse.h>

#include "dat/cursor.h"

/* Whether the format takes any such value from a record, or uses a bad one of its own. */
bool print_needs_guard(struct tep_event *format);

bool print_is_safe(struct tep_event *format, const struct tep_record *record);

/* The same for trace_printk(), whose format is `string`, and whose arguments follow the fields. */
bool printk_is_safe(struct tep_event *format, const struct tep_record *record, const char *string);
