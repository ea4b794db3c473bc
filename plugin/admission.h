// SPDX-License-Identifier: LGPL-2.1-or-later
/* All reasons to refuse a path. They come first, as KernelShark survives no failure in a load. */
#pragma once

#include "session/open.h"

/* libkshark's ids have 16 bits. The window's dialogs keep them in 8, and would mix up the rest. */
#define MAX_STREAMS (INT16_MAX + 1)
#define MAX_WINDOW_STREAMS (INT8_MAX + 1)

enum admission_way {
	ADMIT_INSTEAD, /* of what is loaded */
	ADMIT_BESIDE,
	ADMIT_BESIDE_ONCE, /* leaving out files that are loaded already */
};

struct admission {
	char *path;
	struct request request;
	struct opened opened;
	struct session *chosen; /* among the opened ones; has a machine */
};

/* `*admission` is NULL on failure. */
int admission_ask(const char *path, enum admission_way way, struct admission **admission,
		  struct error *err);
void admission_free(struct admission *admission);

/* Whether KernelShark can hold a linked session in place of what it has. */
int admission_check_size(const struct session *session, struct error *err);
