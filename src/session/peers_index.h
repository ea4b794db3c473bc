// SPDX-License-Identifier: LGPL-2.1-or-later
/* Machines by file and by trace id, so that tying many together takes linear time. */
#pragma once

#include <sys/stat.h>

#include "session/machine.h"

/* It owns no machine, and must not outlive one. */
struct peers_index;

/* `machines` may be NULL. */
struct peers_index *peers_index_new(const GPtrArray *machines);
void peers_index_free(struct peers_index *index);

typedef struct peers_index PeersIndex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PeersIndex, peers_index_free)

void peers_index_add(struct peers_index *index, struct machine *machine);

bool peers_index_has_file(const struct peers_index *index, const struct stat *status);

/* In the order in which they were added. No machine has the id 0. */
const GPtrArray *peers_index_with_id(const struct peers_index *index, uint64_t trace_id);

/* A machine that is the same file, or a copy of it; else NULL. */
const struct machine *peers_index_find_copy(const struct peers_index *index,
					    const struct machine *machine);

bool machines_are_peers(const struct machine *a, const struct machine *b);

/* Its hosts and its guests; first the host that it names itself. One may be listed twice. */
GPtrArray *peers_index_peers(const struct peers_index *index, const struct machine *machine);
