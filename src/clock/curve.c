// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/curve.h"

#include "clock/select.h"

/*
 * The less the slope may vary, the more gaps have a say at each time, and the steadier the middle.
 * But too stiff an envelope hides real wander in the latency of entries and exits, and is pinched
 * there. So each stiffer one takes over only where it stays nearly as wide as that latency.
 */
static const double spreads[] = {64 * PPM, 8 * PPM, 1 * PPM};

/* The latency is the width that the loosest envelope stays below at one edge in this many. */
#define LATENCY_SHARE 20
/* As parts of the latency: a stiffer envelope has no weight at this width, and all at this. */
#define PINCHED_WIDTH 0.6
#define OPEN_WIDTH 0.9
/* Dropping knots may move the curve by this part of the latency. */
#define KNOT_TOLERANCE (1.0 / 32)

/* Narrowing is repeated, at most this often, while it takes this part off the band's width. */
#define MAX_NARROWINGS 6
#define WORTHWHILE_NARROWING 0.8
/* Each repair can push other gaps onto events; few are left after this many. */
#define MAX_REPAIRS 8

static double envelope_middle(struct envelope envelope, size_t edge)
{
	return (envelope.low[edge] + envelope.high[edge]) / 2;
}

/* The width at the narrowest one in `share` of the edges. */
static double envelope_width(struct envelope envelope, size_t n_edges, size_t share)
{
	g_autofree double *widths = g_new(double, n_edges);

	for (size_t i = 0; i < n_edges; i++)
		widths[i] = envelope.high[i] - envelope.low[i];
	return fmax(1, clock_select(widths, n_edges, n_edges / share));
}

/* Least squares through the band's middle, each edge weighted by how narrow the band is there. */
static double band_slope(const struct corridor *corridor)
{
	const struct envelope band = corridor->band;
	const double usual_width = envelope_width(band, corridor->n_cells + 1, 2);
	double total = 0, mean_time = 0, mean_offset = 0, variance = 0, covariance = 0;

	for (size_t i = 0; i <= corridor->n_cells; i++) {
		const double width = MAX(usual_width, band.high[i] - band.low[i]);
		const double weight = 1 / (width * width);
		const double time = corridor_edge(corridor, i) - mean_time;
		const double offset = envelope_middle(band, i) - mean_offset;
		const double share = weight / (total + weight);

		variance += total * share * time * time;
		covariance += total * share * time * offset;
		mean_time += share * time;
		mean_offset += share * offset;
		total += weight;
	}
	if (!(variance > 0))
		return corridor->slope;
	return CLAMP(covariance / variance, corridor->slope - corridor->spread,
		     corridor->slope + corridor->spread);
}

/* Draws each line as far as it can stay within `slack` of every edge that it passes. */
static void straighten(struct curve *curve, const double *slack, size_t n_edges)
{
	double *offsets = curve->offsets;
	size_t knot = 0;

	g_array_append_val(curve->knots, knot);
	while (knot + 1 < n_edges) {
		double least = -INFINITY, most = INFINITY, slope = 0;
		size_t end = knot;

		for (size_t i = knot + 1; i < n_edges; i++) {
			const double run = (double)(i - knot), rise = offsets[i] - offsets[knot];

			if (rise / run < least || rise / run > most)
				break;
			slope = rise / run;
			least = MAX(least, (rise - slack[i]) / run);
			most = MIN(most, (rise + slack[i]) / run);
			end = i;
		}
		for (size_t i = knot + 1; i < end; i++)
			offsets[i] = offsets[knot] + slope * (double)(i - knot);
		knot = end;
		g_array_append_val(curve->knots, knot);
	}
}

static struct curve curve_draw(const struct corridor *corridor, double drift)
{
	const size_t n_edges = corridor->n_cells + 1;
	g_autofree double *scratch = g_new(double, 5 * n_edges);
	const struct envelope loose = {scratch, scratch + n_edges};
	const struct envelope stiff = {scratch + 2 * n_edges, scratch + 3 * n_edges};
	double *slack = scratch + 4 * n_edges, *offsets = g_new(double, n_edges);
	struct curve curve = {offsets, g_array_new(FALSE, FALSE, sizeof(size_t)), drift, 0};

	corridor_envelope(corridor, drift, corridor->spread, loose);

	const double latency = envelope_width(loose, n_edges, LATENCY_SHARE);

	for (size_t i = 0; i < n_edges; i++)
		offsets[i] = envelope_middle(loose, i);
	for (size_t level = 0; level < G_N_ELEMENTS(spreads); level++) {
		corridor_envelope(corridor, drift, spreads[level], stiff);
		for (size_t i = 0; i < n_edges; i++) {
			const double width = (stiff.high[i] - stiff.low[i]) / latency;
			const double weight =
				(width - PINCHED_WIDTH) / (OPEN_WIDTH - PINCHED_WIDTH);

			offsets[i] +=
				CLAMP(weight, 0, 1) * (envelope_middle(stiff, i) - offsets[i]);
		}
	}
	for (size_t i = 0; i < n_edges; i++) {
		const double room = MIN(offsets[i] - loose.low[i], loose.high[i] - offsets[i]);

		slack[i] = CLAMP(room / 2, 0, latency * KNOT_TOLERANCE);
	}
	straighten(&curve, slack, n_edges);
	return curve;
}

/* A narrower band leaves more gaps only one silence to lie in, which narrows it again. */
static void narrow_fully(struct corridor *corridor)
{
	double width = envelope_width(corridor->band, corridor->n_cells + 1, 2);

	for (int round = 0; round < MAX_NARROWINGS; round++) {
		const double before = width;

		corridor_narrow(corridor);
		width = envelope_width(corridor->band, corridor->n_cells + 1, 2);
		if (width > before * (1 - WORTHWHILE_NARROWING))
			break;
	}
}

void curve_fit(struct curve *curve, struct corridor *corridor)
{
	narrow_fully(corridor);

	const double drift = band_slope(corridor);

	*curve = (struct curve){.n_misfits = SIZE_MAX};
	for (int round = 0; round <= MAX_REPAIRS && curve->n_misfits; round++) {
		struct curve next = curve_draw(corridor, drift);

		next.n_misfits = corridor_repair(corridor, next.offsets);
		if (next.n_misfits < curve->n_misfits) {
			curve_clear(curve);
			*curve = next;
		} else {
			curve_clear(&next);
		}
	}
}

void curve_clear(struct curve *curve)
{
	g_clear_pointer(&curve->offsets, g_free);
	g_clear_pointer(&curve->knots, g_array_unref);
}
