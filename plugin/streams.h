// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The streams that we load, and the session that their files make up. libkshark does not say when
 * it closes a stream, so state is kept by stream id and dropped once the stream is seen to be gone.
 */
#pragma once

#include "dat/records.h"
#include "kshark.h"
#include "session/pass.h"

struct stream {
	struct machine *machine;
	const struct dat_source *source;
	struct dat_records *records;
	char *fingerprint; /* of the file as it was opened */
	bool loaded;
	size_t n_rows;
	GArray *losses;		       /* struct dat_loss, on the clock of its rows */
	struct clock_map loaded_clock; /* that its rows were last made with */
};

/* Tells the window how far a load has come. */
extern const struct progress streams_progress;

/* NULL if the stream is not one of ours. */
struct stream *stream_of(const struct kshark_data_stream *ks);

/* The session of all our streams, with closed ones dropped. Starts afresh if none is left. */
struct session *streams_session(void);

/* As above, with roles, names and clocks up to date. */
struct session *streams_linked_session(void);

/* Takes over a TEP stream, for one buffer of a machine of the session. */
void stream_attach(struct kshark_data_stream *ks, struct machine *machine, guint buffer);

/* Takes over every stream that libtracecmd has opened, if we can read its file. */
void streams_adopt(void);

/* Takes the settings that streams which were never loaded bring from a saved session. */
void streams_restore_saved(void);

/* The stream id of a machine's buffer; NULL means the top one. -1 if it has no stream. */
int streams_find(const struct machine *machine, const struct dat_buffer *buffer);

/* The highest id among our streams. Closing a stream leaves a hole in the ids. */
int streams_last(void);

size_t streams_n_rows(void);

/* Whether some stream's rows are on another clock than it would now get. */
bool streams_need_reload(void);

/* For the next load. Fails, and changes nothing, if that would leave KernelShark with no rows. */
int streams_set_clock(enum clock_mode mode, struct error *err);

/* Likewise, for the session's machine `index`. An empty text leaves that part to us. */
int streams_align_by_hand(int index, const char *offset, const char *map, struct error *err);

/* Says something on stderr, once. */
void streams_complain(const char *text);

/* As above, for what the session itself cannot tell later; the window shows these too. */
void streams_warn(const char *warning);
const GPtrArray *streams_warnings(void);

void streams_free(void);
