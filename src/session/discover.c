// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/discover.h"

#include "base/array.h"
#include "base/parallel.h"
#include "session/fit.h"
#include "session/vcpu_map.h"
#include "vm/msr_writes.h"

/* A clock that was found may leave one in this many of a vCPU's events outside, as at a step. */
#define EVENTS_PER_OUTSIDER 100

#define MAYBE_STRANGERS " (the two may not belong together, or hardly overlap)"

struct search {
	struct evidence *evidence;
	struct clock_gaps *gaps; /* by candidate thread */
	struct clock_sides sides;
	struct clock_alignment found;
};

static int32_t candidate_tid(const struct search *search, size_t index)
{
	return ((const struct vm_thread *)search->evidence->threads->pdata[index])->tid;
}

static void gaps_make(void *context, size_t index)
{
	struct search *search = context;

	search->gaps[index] =
		evidence_verdicts(search->evidence, candidate_tid(search, index))->gaps;
}

static void search_init(struct search *search, struct evidence *evidence)
{
	const guint n_threads = evidence->threads->len;

	*search =
		(struct search){.evidence = evidence, .gaps = g_new(struct clock_gaps, n_threads)};
	parallel_for(n_threads, gaps_make, NULL, search);
	search->sides = (struct clock_sides){search->gaps, n_threads, evidence_nominal(evidence),
					     evidence->n_vcpus, false};
}

static void search_clear(struct search *search)
{
	clock_alignment_clear(&search->found);
	g_free(search->gaps);
}

static void found_map(const struct search *search, int32_t *tids)
{
	for (int vcpu = 0; vcpu < search->evidence->n_vcpus; vcpu++)
		tids[vcpu] = search->found.threads[vcpu] == CLOCK_UNMAPPED
				     ? 0
				     : candidate_tid(search, search->found.threads[vcpu]);
}

bool discover_map(struct evidence *evidence, int32_t *tids)
{
	__attribute__((cleanup(search_clear))) struct search search;
	const struct clock_table prior = fit_prior(evidence, 0);

	search_init(&search, evidence);
	clock_align_near(&search.sides, &prior, &search.found);
	g_free(prior.samples);
	if (search.found.status == CLOCK_ALIGN_OK)
		found_map(&search, tids);
	return search.found.status == CLOCK_ALIGN_OK;
}

static void search_near_vsock(struct search *search)
{
	const struct clock_vsock_fit *vsock = &search->evidence->guest->alignment.vsock;

	if (vsock->status == CLOCK_VSOCK_OK)
		clock_align_near(&search->sides, clock_shift_table(&vsock->shift, 0),
				 &search->found);
	else
		search->found.status = CLOCK_ALIGN_TOO_FEW;
}

static void search_by_halts(struct search *search)
{
	clock_align_blind(&search->sides, &search->found);
}

static void search_by_msr_writes(struct search *search)
{
	const struct evidence *evidence = search->evidence;
	struct machine *guest = evidence->guest, *host = guest->host;
	const struct clock_map nominal = machine_own_clock(evidence->session, guest, OWN_NOMINAL);
	struct msr_writes made, handled;
	const bool guest_logs = msr_writes_init(&made, machine_formats(guest), NULL);

	if (msr_writes_init(&handled, machine_formats(host), evidence->threads) && guest_logs) {
		const struct dat_observer own = msr_writes_observer(&made);
		const struct dat_observer other = msr_writes_observer(&handled);

		machine_observe(guest, &nominal, &own, NULL);
		if (made.marks->len)
			machine_observe(host, &host->clock, &other, NULL);
	}
	clock_align_marks(&search->sides, msr_writes_marks(&handled), msr_writes_marks(&made),
			  &search->found);
	msr_writes_clear(&made);
	msr_writes_clear(&handled);
}

/* Gives the nominal clock the rate that was found, and moves the prior onto that clock. */
static void adopt_rate(struct search *search)
{
	struct evidence *evidence = search->evidence;
	struct machine *guest = evidence->guest;
	const struct clock_rate rate = search->found.rate;
	const struct clock_map before = machine_own_clock(evidence->session, guest, OWN_NOMINAL);
	const int64_t date = clock_map_apply(&before, 0, 0);
	int64_t scaled_date = date;

	if (rate.ratio == 1)
		return;
	clock_shift_set_constant(&guest->alignment.anchor,
				 (struct clock_sample){0, 0, rate.ratio, rate.fraction_bits});
	evidence_forget_nominal(evidence);

	/* The search scaled the file's DATE along with its times, and the anchor does not. */
	clock_rate_apply(rate, &scaled_date, 1);
	for (size_t i = 0; i < search->found.prior.n_samples; i++) {
		struct clock_sample *sample = &search->found.prior.samples[i];

		sample->time = clock_saturate((__int128)sample->time + date - scaled_date);
		sample->offset = clock_saturate((__int128)sample->offset - date + scaled_date);
	}
}

static void forget_clock(struct evidence *evidence)
{
	struct alignment *alignment = &evidence->guest->alignment;

	fit_undo(alignment);
	alignment->source = SOURCE_NONE;
	for (int vcpu = 0; vcpu < alignment->n_vcpus; vcpu++)
		alignment->vcpus[vcpu] = (struct vcpu_alignment){0};
}

static bool few_are_outside(const struct alignment *alignment)
{
	for (int vcpu = 0; vcpu < alignment->n_vcpus; vcpu++)
		if (alignment->vcpus[vcpu].applied.outside * EVENTS_PER_OUTSIDER >
		    alignment->vcpus[vcpu].applied.checked)
			return false;
	return alignment_check(alignment, false).checked;
}

/* Refines what was found. Paired events vouch for a clock that the gaps are too short to verify. */
static bool adopt_clock(struct search *search, const int32_t *tids, bool is_vouched_for)
{
	struct evidence *evidence = search->evidence;
	struct alignment *alignment = &evidence->guest->alignment;
	const struct clock_shift prior = {true, &search->found.prior, 1};

	alignment_set_map(alignment, tids);
	if (!fit_refine(evidence, &prior, SOURCE_EVENTS, UINT64_MAX) && is_vouched_for)
		fit_adopt(evidence, &prior, SOURCE_EVENTS);
	if (alignment->source == SOURCE_EVENTS && few_are_outside(alignment))
		return true;
	forget_clock(evidence);
	return false;
}

static bool adopt(struct search *search, bool is_vouched_for)
{
	struct evidence *evidence = search->evidence;
	const size_t map_size = evidence->n_vcpus * sizeof(int32_t);
	g_autofree int32_t *proven = g_malloc(map_size), *filled = g_malloc(map_size);

	adopt_rate(search);
	found_map(search, proven);
	memcpy(filled, proven, map_size);
	vcpu_map_by_group(evidence, filled);
	if (adopt_clock(search, filled, is_vouched_for) ||
	    (memcmp(filled, proven, map_size) != 0 && adopt_clock(search, proven, is_vouched_for)))
		return true;
	clock_shift_clear(&evidence->guest->alignment.anchor);
	evidence_forget_nominal(evidence);
	search->sides.cpus = evidence_nominal(evidence);
	return false;
}

/* A counter may tick at any rate, if only because the hypervisor scales it. */
static bool units_may_differ(const struct machine *guest)
{
	return clock_counts_ticks(guest->file->clock) ||
	       clock_counts_ticks(guest->host->file->clock);
}

static bool some_thread_never_halts(const struct evidence *evidence)
{
	ptr_array_for_each(const struct vm_thread, thread, evidence->threads) {
		size_t i = 0;

		while (i < thread->exits.n && !thread->exits.at[i].halt)
			i++;
		if (i == thread->exits.n)
			return true;
	}
	return false;
}

/* Tries each method in turn. Returns the most telling of their reasons if all fail. */
static enum clock_align_status find_clock(struct evidence *evidence)
{
	/* Without halts, a search by them takes long to give up. */
	const bool polls = some_thread_never_halts(evidence);
	void (*const methods[])(struct search *) = {
		search_near_vsock,
		polls ? search_by_msr_writes : search_by_halts,
		polls ? search_by_halts : search_by_msr_writes,
	};
	__attribute__((cleanup(search_clear))) struct search search;
	enum clock_align_status refusal = CLOCK_ALIGN_TOO_FEW;

	search_init(&search, evidence);
	for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
		search.sides.units_may_differ =
			methods[i] != search_near_vsock && units_may_differ(evidence->guest);
		methods[i](&search);
		if (search.found.status != CLOCK_ALIGN_OK)
			refusal = MAX(refusal, search.found.status);
		else if (adopt(&search, methods[i] == search_by_msr_writes))
			return CLOCK_ALIGN_OK;
		else
			refusal = MAX(refusal, CLOCK_ALIGN_WEAK);
		clock_alignment_clear(&search.found);
	}
	return refusal;
}

static const char *refusal_text(const struct evidence *evidence, enum clock_align_status status)
{
	static const char *const texts[] = {
		[CLOCK_ALIGN_TOO_FEW] = "there are too few events to align it by",
		[CLOCK_ALIGN_NO_FIT] = ("no clock fits its events" MAYBE_STRANGERS),
		[CLOCK_ALIGN_WEAK] = ("too little speaks for any one clock" MAYBE_STRANGERS),
		[CLOCK_ALIGN_GAVE_UP] = "its events are so regular that many clocks nearly fit",
		[CLOCK_ALIGN_AMBIGUOUS] = "several clocks or vCPU threads fit its events",
	};

	if (!evidence->guest->host->kvm_buffer)
		return "the host has no KVM events";
	return evidence->threads->len ? texts[status] : "the host's vCPU threads ran other guests";
}

/* What the user gave is kept, even where the events point elsewhere: the check then says so. */
static void impose_map(struct evidence *evidence, const int32_t *tids)
{
	struct alignment *alignment = &evidence->guest->alignment;

	alignment_set_map(alignment, tids);
	g_clear_pointer(&alignment->offenders, g_array_unref);
}

void discover_clock(struct evidence *evidence, int32_t *tids)
{
	struct machine *guest = evidence->guest;
	struct alignment *alignment = &guest->alignment;

	evidence_estimate_vsock(evidence, &alignment->vsock);
	if (guest->manual.tids)
		evidence_keep_threads(evidence, tids);

	const enum clock_align_status status = find_clock(evidence);
	const bool has_vsock = alignment->vsock.status == CLOCK_VSOCK_OK;

	if (status == CLOCK_ALIGN_OK && !guest->manual.tids)
		return;
	if (!guest->manual.tids && (has_vsock || guest->listing))
		vcpu_map_by_group(evidence, tids);
	impose_map(evidence, tids);
	if (status != CLOCK_ALIGN_OK && has_vsock)
		fit_adopt(evidence, &alignment->vsock.shift, SOURCE_VSOCK);
	else if (status != CLOCK_ALIGN_OK)
		alignment->refusal = refusal_text(evidence, status);
}
