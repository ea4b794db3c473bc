// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/fit.h"

static struct clock_table table_copy(const struct clock_table *table)
{
	return (struct clock_table){
		g_memdup2(table->samples, table->n_samples * sizeof(*table->samples)),
		table->n_samples};
}

struct clock_table fit_prior(const struct evidence *evidence, int vcpu)
{
	const struct machine *guest = evidence->guest;

	if (guest->alignment.correction.n_tables)
		return table_copy(clock_shift_table(&guest->alignment.correction, vcpu));

	const struct clock_shift *shift = machine_samples(guest);
	const struct clock_table *stored = clock_shift_table(shift, vcpu);
	const struct clock_map nominal = machine_own_clock(evidence->session, guest, OWN_NOMINAL);
	const struct clock_map recorded = machine_own_clock(evidence->session, guest, OWN_RECORDED);
	struct clock_table prior = table_copy(stored);
	struct clock_sample *samples = prior.samples;

	for (size_t i = 0; i < prior.n_samples; i++)
		samples[i] = (struct clock_sample){samples[i].time, samples[i].time, 1, 0};
	clock_map_apply_all(&nominal, vcpu, &samples->time, prior.n_samples, sizeof(*samples));
	clock_map_apply_all(&recorded, vcpu, &samples->offset, prior.n_samples, sizeof(*samples));
	for (size_t i = 0; i < prior.n_samples; i++)
		samples[i].offset = clock_saturate(samples[i].offset - samples[i].time);
	clock_table_normalize(&prior);
	return prior;
}

static void fit_run(struct evidence *evidence, const struct clock_shift *prior,
		    void (*estimator)(const struct clock_vcpu *, size_t, struct clock_fit *))
{
	struct alignment *alignment = &evidence->guest->alignment;
	const struct clock_events *events = evidence_nominal(evidence);
	g_autofree struct clock_vcpu *vcpus = g_new(struct clock_vcpu, evidence->n_vcpus);

	for (int i = 0; i < evidence->n_vcpus; i++)
		vcpus[i] = (struct clock_vcpu){
			evidence_verdicts(evidence, alignment->vcpus[i].tid)->gaps,
			events[i],
			prior ? table_copy(clock_shift_table(prior, i)) : fit_prior(evidence, i),
		};
	clock_fit_clear(&alignment->fit);
	estimator(vcpus, evidence->n_vcpus, &alignment->fit);
	for (int i = 0; i < evidence->n_vcpus; i++)
		g_free(vcpus[i].prior.samples);
}

bool fit_refine(struct evidence *evidence, const struct clock_shift *prior,
		enum clock_source source, uint64_t to_beat)
{
	struct alignment *alignment = &evidence->guest->alignment;

	fit_run(evidence, prior, clock_refine);
	if (alignment->fit.status != CLOCK_FIT_VERIFIED)
		return false;
	alignment->correction = alignment->fit.shift;
	alignment->fit.shift = (struct clock_shift){0};
	if (evidence_check(evidence, OWN_REFINED, true).outside < to_beat) {
		alignment->source = source;
		return true;
	}
	fit_undo(alignment);
	return false;
}

void fit_adopt(struct evidence *evidence, const struct clock_shift *shift, enum clock_source source)
{
	struct alignment *alignment = &evidence->guest->alignment;
	const struct clock_table table = table_copy(clock_shift_table(shift, 0));

	alignment->correction =
		(struct clock_shift){shift->interpolate, g_memdup2(&table, sizeof(table)), 1};
	alignment->source = source;
	evidence_check(evidence, OWN_REFINED, true);
}

void fit_undo(struct alignment *alignment)
{
	clock_shift_clear(&alignment->correction);
	clock_fit_clear(&alignment->fit);
	alignment->fit.status = CLOCK_FIT_CONFLICT;
	g_clear_pointer(&alignment->offenders, g_array_unref);
}

void fit_bound(struct evidence *evidence)
{
	fit_run(evidence, NULL, clock_bound);
}
