// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KernelShark trusts a saved session. It drops all streams if one file has moved, cannot open a
 * buffer instance, and crashes on markers and plots of rows that did not come. So the window edits
 * the session's document as it loads: the traces are opened here, and KernelShark is given a path
 * that stands for the next of them.
 */
#pragma once

#include "kshark.h"
#include "session/session.h"

/* Adds to the document that the window will save what tells the loaded files from others. */
void restore_note_files(struct kshark_config_doc *saved);

/* The first file that is neither at its place nor in one of `folders`; NULL if all are. */
const char *restore_lost_file(const struct kshark_config_doc *saved, const GPtrArray *folders);

/* Before the streams are opened. Adds a sentence to `notes` for each that has to be left out. */
void restore_begin(struct kshark_config_doc *saved, const GPtrArray *folders, GPtrArray *notes);

bool restore_serves(const char *path);

/* The next stream's machine, which is moved to `session`; NULL after the last. */
struct machine *restore_next(struct session *session, guint *buffer);

/* After the rows are loaded: drops the range and the markers that do not fit them. */
void restore_end(struct kshark_config_doc *saved, struct kshark_entry *const *rows, size_t n_rows);
