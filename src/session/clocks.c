// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/clocks.h"

#define USEC_PER_SEC 1000000

static bool is_tsc(const char *clock)
{
	return !strcmp(clock, "x86-tsc") || !strcmp(clock, "tsc2nsec");
}

bool clock_counts_ticks(const char *clock)
{
	return is_tsc(clock) || !strcmp(clock, "ppc-tb") || !strcmp(clock, "counter") ||
	       !strcmp(clock, "uptime");
}

/* From a machine's own ticks to nanoseconds. A guest that names no rate has its host's. */
static struct clock_scale rate_of(const struct session *session, const struct machine *machine)
{
	const struct dat_file *file = machine->file;

	while (!file->tsc_mult && is_tsc(file->clock) && machine->host &&
	       is_tsc(machine->host->file->clock)) {
		machine = machine->host;
		file = machine->file;
	}
	if (file->tsc_mult)
		return (struct clock_scale){file->tsc_mult, file->tsc_shift, 1, 0};
	if (clock_counts_ticks(file->clock) && session->options.tsc_khz)
		return (struct clock_scale){USEC_PER_SEC, 0, session->options.tsc_khz, 0};
	return clock_map_identity.scale;
}

enum own_clock session_own_clock(const struct session *session)
{
	static const enum own_clock by_mode[] = {OWN_REFINED, OWN_RECORDED, OWN_RAW};

	return by_mode[session->options.clock];
}

static void add_offset(struct clock_map *map, int64_t offset)
{
	int64_t *last = map->n_corrections ? &map->corrections[map->n_corrections - 1].offset
					   : &map->scale.offset;

	*last = clock_saturate((__int128)*last + offset);
}

static void map_extend(const struct session *session, const struct machine *machine,
		       enum own_clock own, bool is_innermost, struct clock_map *map)
{
	const struct alignment *alignment = &machine->alignment;
	const bool corrected = own == OWN_REFINED && alignment->correction.n_tables;
	const bool anchored = corrected || own == OWN_NOMINAL;
	const bool sampled =
		own != OWN_RAW && machine_has_samples(machine) && !(anchored && alignment->on_raw);

	if (anchored ? alignment->anchor.n_tables : sampled)
		map->shifts[map->n_shifts++] =
			anchored ? &alignment->anchor : machine_samples(machine);
	if (sampled && machine->host) {
		map_extend(session, machine->host, session_own_clock(session), false, map);
		add_offset(map, machine->host->file->offset_ns);
	} else {
		/* A DATE fits only the clock that it was taken on. */
		map->scale = rate_of(session, machine);
		map->scale.offset = sampled ? 0 : machine->file->date_ns;
	}
	if (corrected)
		map->corrections[map->n_corrections++] = (struct clock_correction){
			&alignment->correction, is_innermost, alignment->serial, 0};
}

struct clock_map machine_own_clock(const struct session *session, const struct machine *machine,
				   enum own_clock own)
{
	struct clock_map map = {0};

	map_extend(session, machine, own, true, &map);
	return map;
}

/* An instance can have a clock of its own, which the file's sync data does not describe. */
static void sources_set_clock(struct machine *machine)
{
	const struct dat_file *file = machine->file;

	for (guint i = 1; i < file->buffers->len; i++) {
		const char *own = dat_file_buffer(file, i)->clock;
		const bool foreign = strcmp(own, file->clock) != 0 &&
				     !(is_tsc(own) && is_tsc(file->clock)) &&
				     dat_file_buffer(file, 0)->cpus->len;

		machine->sources[i].clock = foreign ? &clock_map_identity : &machine->clock;
	}
}

void machine_set_clock(const struct session *session, struct machine *machine)
{
	const struct machine *host = machine->host;

	if (host != machine->aligned_host ||
	    (host && !clock_map_equal(&host->clock, &machine->aligned_clock)))
		alignment_clear(&machine->alignment);
	machine->aligned_host = host;
	machine->aligned_clock = host ? host->clock : clock_map_identity;

	struct clock_map clock = machine_own_clock(session, machine, session_own_clock(session));
	const bool follows_host = host && (clock.n_shifts || clock.n_corrections);

	add_offset(&clock, machine->file->offset_ns);
	if (!clock_map_equal(&clock, &machine->clock))
		machine_forget_times(machine);
	machine->clock = clock;
	machine->in_ticks =
		follows_host ? host->in_ticks
			     : clock_counts_ticks(machine->file->clock) && clock.scale.mult == 1;
	sources_set_clock(machine);
}
