// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/corridor.h"

#include <stdatomic.h>

#include "base/array.h"
#include "base/parallel.h"

/* Within a cell this long, the largest wander adds a quarter of a microsecond to the band. */
#define MIN_CELL 1e6
/* A long and quiet span has longer cells: no more than this, plus one for each bite. */
#define SPARE_CELLS 16384
/* The cells that one thread takes at a time. */
#define CELLS_PER_PIECE 128

/* A pass over all gaps. A piece changes only its own cells. */
struct scan {
	struct corridor *corridor;
	const double *curve; /* NULL: narrow the band */
	atomic_size_t n_misfits;
};

struct piece {
	struct corridor corridor;
	double cells_per_unit;
	size_t first_cell, end_cell;
};

static inline size_t piece_cell(const struct piece *piece, double time)
{
	const double cell = (time - piece->corridor.from) * piece->cells_per_unit;

	return (size_t)(ptrdiff_t)CLAMP(cell, 0, (double)(ptrdiff_t)(piece->corridor.n_cells - 1));
}

static inline bool piece_has(const struct piece *piece, size_t cell)
{
	return cell >= piece->first_cell && cell < piece->end_cell;
}

static struct piece piece_of(const struct corridor *corridor, size_t first_cell, size_t n_cells)
{
	return (struct piece){*corridor, 1 / corridor->cell, first_cell,
			      MIN(first_cell + n_cells, corridor->n_cells)};
}

/* The guest time at a host time, given an offset for each edge. */
static inline double guest_time(const struct piece *piece, const double *offsets, double time)
{
	const size_t cell = piece_cell(piece, time);
	const double part =
		(time - piece->corridor.from) * piece->cells_per_unit - (double)(ptrdiff_t)cell;

	return time - offsets[cell] - part * (offsets[cell + 1] - offsets[cell]);
}

/* `sign` is 1 for floors and -1 for ceilings. */
static inline void tighten(const struct piece *piece, struct bound *bounds, double sign,
			   double time, double guest)
{
	const size_t cell = piece_cell(piece, time);

	if (!piece_has(piece, cell))
		return;

	const struct bound choices[] = {bounds[cell], {time, time - guest}};
	const double rise = choices[1].offset - choices[0].offset -
			    piece->corridor.slope * (time - choices[0].time);

	bounds[cell] = choices[sign * rise > 0];
}

/* The guest's clock read at least `earliest` at `exit`, and at most `latest` at `entry`. */
static inline void add_bounds(const struct piece *piece, double exit, double earliest, double entry,
			      double latest)
{
	tighten(piece, piece->corridor.ceilings, -1, exit, earliest);
	tighten(piece, piece->corridor.floors, 1, entry, latest);
}

static inline bool place_in_band(const struct piece *piece, struct silences *silences, double exit,
				 double entry, double low, double high, struct placing *placing)
{
	const struct corridor *corridor = &piece->corridor;
	const double earliest = guest_time(piece, corridor->band.high, exit);
	const double latest = guest_time(piece, corridor->band.low, exit);

	return silences_place(silences, MAX(low, earliest), MIN(high, latest),
			      (entry - exit) * (1 - corridor->slope - corridor->spread), placing);
}

static inline void narrow_by(const struct piece *piece, struct silences *silences, double exit,
			     double entry)
{
	struct placing placing;

	if (place_in_band(piece, silences, exit, entry, -INFINITY, INFINITY, &placing))
		add_bounds(piece, exit, placing.earliest, entry, placing.limit);
}

/* For a gap that does not fit if it starts at guest time `start`. */
static void move_to_silence(const struct piece *piece, struct silences *silences, double exit,
			    double entry, double start)
{
	struct placing later = {0}, sooner = {0};
	const bool has_later = place_in_band(piece, silences, exit, entry, start, INFINITY, &later);
	const bool has_sooner =
		place_in_band(piece, silences, exit, entry, -INFINITY, start, &sooner);

	if (!has_later && !has_sooner)
		return;

	const bool goes_later =
		has_later && (!has_sooner || later.earliest - start < start - sooner.latest);
	const ptrdiff_t silence =
		silence_at(silences, silences->cursor, goes_later ? later.earliest : sooner.latest);

	add_bounds(piece, exit, silence_start(silences, silence), entry,
		   silence_start(silences, silence + 1));
}

/* True if the gap covers an event, and is this piece's to count. */
static inline bool repair_by(const struct piece *piece, struct silences *silences, double exit,
			     double entry, const double *curve)
{
	const double start = guest_time(piece, curve, exit);

	if (guest_time(piece, curve, entry) <=
	    silence_start(silences, silences_seek(silences, start) + 1))
		return false;
	move_to_silence(piece, silences, exit, entry, start);
	return piece_has(piece, piece_cell(piece, exit));
}

static void scan_piece(void *context, size_t index)
{
	struct scan *scan = context;
	const struct piece piece =
		piece_of(scan->corridor, index * CELLS_PER_PIECE, CELLS_PER_PIECE);
	const struct corridor *corridor = &piece.corridor;
	const struct course *course = corridor->course;
	const struct origin origin = course->origin;
	const int64_t from =
		clock_from_origin(origin.host, corridor_edge(corridor, piece.first_cell));
	const int64_t to = clock_from_origin(origin.host, corridor_edge(corridor, piece.end_cell));
	const double *curve = scan->curve;
	size_t n_misfits = 0;

	for (size_t lane = 0; lane < course->n_lanes; lane++) {
		const struct clock_gaps gaps =
			clock_gaps_within(course->lanes[lane].gaps, from - 1, to + 1);
		struct silences silences =
			silences_of(course->lanes[lane].events, origin.guest, FORWARD);

		for (size_t i = 0; i < gaps.n; i++) {
			/* What lies within the span of a longer gap is a gap too. */
			const double exit =
				MAX((double)(gaps.at[i].exit - origin.host), corridor->from);
			const double entry =
				MIN((double)(gaps.at[i].entry - origin.host), corridor->to);

			if (curve)
				n_misfits += repair_by(&piece, &silences, exit, entry, curve);
			else
				narrow_by(&piece, &silences, exit, entry);
		}
	}
	scan->n_misfits += n_misfits;
}

static size_t scan_gaps(struct corridor *corridor, const double *curve)
{
	struct scan scan = {.corridor = corridor, .curve = curve};

	parallel_for((corridor->n_cells - 1) / CELLS_PER_PIECE + 1, scan_piece, NULL, &scan);
	return scan.n_misfits;
}

/*
 * One side of an envelope. Away from a bound, the offset may pass it by `spread` for each unit of
 * time; inside the bound's own cell, by `near_spread`.
 */
static void spread_bounds(const struct corridor *corridor, const struct bound *bounds, double sign,
			  double slope, double spread, double near_spread, double *edges)
{
	const double cell = corridor->cell;

	/* Signs are flipped so that the highest value is the tightest. */
	slope *= sign;
	edges[0] = -INFINITY;
	for (size_t i = 0; i < corridor->n_cells; i++) {
		const double offset = sign * bounds[i].offset;
		const double before = bounds[i].time - corridor_edge(corridor, i);

		edges[i + 1] = MAX(edges[i] + (slope - spread) * cell,
				   offset + (slope - near_spread) * (cell - before));
		edges[i] = MAX(edges[i], offset - (slope + near_spread) * before);
	}
	for (size_t i = corridor->n_cells; i--;)
		edges[i] = MAX(edges[i], edges[i + 1] - (slope + spread) * cell);
	for (size_t i = 0; i <= corridor->n_cells; i++)
		edges[i] *= sign;
}

void corridor_envelope(const struct corridor *corridor, double slope, double spread,
		       struct envelope envelope)
{
	spread_bounds(corridor, corridor->floors, 1, slope, spread, 0, envelope.low);
	spread_bounds(corridor, corridor->ceilings, -1, slope, spread, 0, envelope.high);
}

static void update_band(struct corridor *corridor)
{
	const double slope = corridor->slope, spread = corridor->spread;
	/* How far the offset can leave the straight line between two edges. */
	const double bulge = spread * corridor->cell / 2;

	spread_bounds(corridor, corridor->floors, 1, slope, spread, spread, corridor->band.low);
	spread_bounds(corridor, corridor->ceilings, -1, slope, spread, spread, corridor->band.high);
	for (size_t i = 0; i <= corridor->n_cells; i++) {
		corridor->band.low[i] -= bulge;
		corridor->band.high[i] += bulge;
	}
}

void corridor_init(struct corridor *corridor, const struct course *course, const struct span *span)
{
	const struct fix *centre = &span->stretch.centre;
	const double length = span->to - span->from;
	const size_t n_cells =
		(size_t)CLAMP(length / MIN_CELL, 1, SPARE_CELLS + span->stretch.trail->len);

	*corridor = (struct corridor){
		.course = course,
		.from = span->from,
		.to = span->to,
		.cell = length / (double)n_cells,
		.n_cells = n_cells,
		.slope = 1 - fix_rate(centre),
		.spread = (centre->fast - centre->slow) / 2,
		.floors = g_new(struct bound, n_cells),
		.ceilings = g_new(struct bound, n_cells),
		.band = {g_new(double, n_cells + 1), g_new(double, n_cells + 1)},
	};
	for (size_t i = 0; i < n_cells; i++) {
		corridor->floors[i] = (struct bound){0, -INFINITY};
		corridor->ceilings[i] = (struct bound){0, INFINITY};
	}

	const struct piece whole = piece_of(corridor, 0, n_cells);

	array_for_each(struct fix, fix, span->stretch.trail)
		if (fix->time >= span->from && fix->time <= span->to)
			add_bounds(&whole, fix->time, fix->low, fix->time, fix->high);
	update_band(corridor);
}

void corridor_clear(struct corridor *corridor)
{
	g_free(corridor->floors);
	g_free(corridor->ceilings);
	g_free(corridor->band.low);
	g_free(corridor->band.high);
}

void corridor_narrow(struct corridor *corridor)
{
	scan_gaps(corridor, NULL);
	update_band(corridor);
}

size_t corridor_repair(struct corridor *corridor, const double *curve)
{
	return scan_gaps(corridor, curve);
}
