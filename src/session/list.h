// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KernelShark opens one name at a time, so a request reaches the plugin as a list: a file in
 * memory that holds a tag and then the request's arguments, each ended by a NUL.
 */
#pragma once

#include "session/options.h"

/* A descriptor that survives exec, or a negative errno. */
int list_create(const struct request *request, struct error *err);

bool list_sniff(const char *path);
int list_read(const char *path, struct request *request, struct error *err);
