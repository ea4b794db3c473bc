// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/align.h"

#include "session/discover.h"
#include "session/fit.h"
#include "session/vcpu_map.h"

/* Under the right map, refining leaves fewer than one in this many of the events outside. */
#define MENDING_FACTOR 10

/* Checks the recorded clock under this map, and refines it if the events object. */
static bool try_map(struct evidence *evidence, const int32_t *tids)
{
	alignment_set_map(&evidence->guest->alignment, tids);

	const struct check recorded = evidence_check(evidence, OWN_RECORDED, false);

	if (!recorded.outside)
		return recorded.checked;
	return fit_refine(evidence, NULL, SOURCE_REFINED, recorded.outside);
}

/* One right thread is enough to verify a clock, so every vCPU must have been mended by it. */
static bool map_works(struct evidence *evidence, const int32_t *tids)
{
	struct alignment *alignment = &evidence->guest->alignment;

	if (!try_map(evidence, tids))
		return false;
	for (int i = 0; i < alignment->n_vcpus && alignment->source == SOURCE_REFINED; i++)
		if (alignment->vcpus[i].applied.outside * MENDING_FACTOR >
		    alignment->vcpus[i].recorded.outside) {
			fit_undo(alignment);
			alignment->source = SOURCE_RECORDED;
			return false;
		}
	return true;
}

static bool map_is_whole(const struct evidence *evidence, const int32_t *tids)
{
	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
		if (!tids[vcpu] && evidence->stored[vcpu].times.n)
			return false;
	return true;
}

/* No map is confirmed. Keeps what is listed, and what an exact clock shows. */
static void settle_unconfirmed(struct evidence *evidence, const int32_t *listed,
			       const struct clock_map *recorded)
{
	struct machine *guest = evidence->guest;
	g_autofree int32_t *tids = g_memdup2(listed, evidence->n_vcpus * sizeof(*listed));

	vcpu_map_by_silence(evidence, recorded, tids);
	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
		tids[vcpu] = listed[vcpu] ? listed[vcpu] : tids[vcpu];
	vcpu_map_drop_repeats(tids, evidence->n_vcpus);
	if (try_map(evidence, tids) && guest->alignment.source == SOURCE_RECORDED)
		return;

	const struct check left =
		alignment_check(&guest->alignment, guest->alignment.source == SOURCE_RECORDED);

	if (left.outside * MENDING_FACTOR < left.checked || !guest->host->kvm_buffer)
		return;
	fit_undo(&guest->alignment);
	if (!discover_despite_samples(evidence))
		try_map(evidence, tids);
}

static void search_map(struct evidence *evidence, const int32_t *listed)
{
	struct machine *guest = evidence->guest;
	const struct clock_map recorded = machine_own_clock(evidence->session, guest, OWN_RECORDED);
	const size_t map_size = evidence->n_vcpus * sizeof(*listed);
	g_autofree int32_t *tids = g_memdup2(listed, map_size);

	vcpu_map_by_silence(evidence, &recorded, tids);
	vcpu_map_by_group(evidence, tids);
	if (map_is_whole(evidence, tids) && memcmp(tids, listed, map_size) != 0 &&
	    map_works(evidence, tids))
		return;
	if (discover_map(evidence, tids)) {
		vcpu_map_by_group(evidence, tids);
		if (map_works(evidence, tids))
			return;
	}
	settle_unconfirmed(evidence, listed, &recorded);
}

/* False if the map has to be searched for. */
static bool align_as_listed(struct evidence *evidence, const int32_t *listed)
{
	evidence->guest->alignment.source = SOURCE_RECORDED;
	if (!evidence->guest->manual.tids)
		return map_is_whole(evidence, listed) && map_works(evidence, listed);
	try_map(evidence, listed);
	return true;
}

static void align_manually(struct evidence *evidence, int32_t *tids)
{
	struct machine *guest = evidence->guest;

	guest->alignment.source = SOURCE_MANUAL;
	clock_shift_set_constant(
		&guest->alignment.correction,
		(struct clock_sample){
			0, clock_saturate((__int128)guest->manual.offset + guest->file->date_ns), 1,
			0});
	if (!guest->manual.tids && !map_is_whole(evidence, tids)) {
		const struct clock_map clock =
			machine_own_clock(evidence->session, guest, OWN_REFINED);
		g_autofree int32_t *found = g_new0(int32_t, evidence->n_vcpus);

		vcpu_map_by_silence(evidence, &clock, found);
		if (!map_is_whole(evidence, found))
			discover_map(evidence, found);
		for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
			tids[vcpu] = tids[vcpu] ? tids[vcpu] : found[vcpu];
		vcpu_map_by_group(evidence, tids);
		vcpu_map_drop_repeats(tids, evidence->n_vcpus);
	}
	alignment_set_map(&guest->alignment, tids);
	if (machine_has_samples(guest))
		evidence_check(evidence, OWN_RECORDED, false);
}

static bool align(struct evidence *evidence, enum align_effort effort)
{
	struct machine *guest = evidence->guest;
	struct alignment *alignment = &guest->alignment;
	const struct clock_table *samples = clock_shift_table(machine_samples(guest), 0);
	g_autofree int32_t *tids = g_new(int32_t, evidence->n_vcpus);

	alignment_clear(alignment);
	alignment->n_vcpus = evidence->n_vcpus;
	alignment->vcpus = g_new0(struct vcpu_alignment, evidence->n_vcpus);
	alignment->on_raw = !samples || guest->manual.has_offset;
	if (!alignment->on_raw)
		clock_shift_set_constant(&alignment->anchor, samples->samples[0]);
	vcpu_map_listed(guest, tids);
	if (!alignment->on_raw && align_as_listed(evidence, tids))
		return true;
	if (effort == ALIGN_AS_LISTED)
		return false;
	if (guest->manual.has_offset)
		align_manually(evidence, tids);
	else if (samples)
		search_map(evidence, tids);
	else
		discover_clock(evidence, tids);
	return true;
}

static bool recorded_stands(const struct alignment *alignment)
{
	return alignment->source == SOURCE_RECORDED && !alignment->correction.n_tables &&
	       !alignment_check(alignment, true).outside;
}

static void apply_recorded_check(struct alignment *alignment)
{
	for (int i = 0; i < alignment->n_vcpus; i++)
		alignment->vcpus[i].applied = alignment->vcpus[i].recorded;
}

static void note_extents(const struct evidence *evidence)
{
	for (int i = 0; i < evidence->n_vcpus; i++) {
		struct vcpu_alignment *vcpu = &evidence->guest->alignment.vcpus[i];
		const struct stored_times *stored = &evidence->stored[i];

		vcpu->n_events = stored->times.n;
		vcpu->first = vcpu->n_events ? *stored->times.at : 0;
		vcpu->last = vcpu->n_events ? *vector_last(&stored->times) : 0;
	}
}

void guest_align(const struct session *session, struct machine *guest, bool measure,
		 enum align_effort effort)
{
	struct alignment *alignment = &guest->alignment;
	const enum own_clock applied = session_own_clock(session);
	struct evidence evidence;

	evidence_gather(&evidence, session, guest);
	if (!align(&evidence, effort)) {
		alignment_clear(alignment);
		alignment->stage = ALIGNMENT_DISPUTED;
		evidence_clear(&evidence);
		return;
	}

	/* Refining has checked its own result. On its own clock, a guest cannot be judged at all.
	 */
	const bool checked = applied == OWN_REFINED && alignment->offenders;
	const bool comparable = machine_has_samples(guest) || alignment->source != SOURCE_NONE;

	if (!checked && applied != OWN_RAW && recorded_stands(alignment))
		apply_recorded_check(alignment);
	else if (!checked && comparable)
		evidence_check(&evidence, applied, true);
	if (measure && alignment->source != SOURCE_NONE &&
	    alignment->fit.status != CLOCK_FIT_VERIFIED)
		fit_bound(&evidence);
	if (measure && alignment->vsock.status != CLOCK_VSOCK_OK)
		evidence_estimate_vsock(&evidence, &alignment->vsock);
	note_extents(&evidence);
	alignment->stage = measure ? ALIGNMENT_MEASURED : ALIGNMENT_SETTLED;
	evidence_clear(&evidence);
}
