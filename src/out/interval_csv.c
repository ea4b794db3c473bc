// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/interval_csv.h"

#include "base/array.h"
#include "base/csv.h"
#include "out/phrases.h"
#include "out/spans.h"
#include "session/vcpus.h"
#include "vm/stalls.h"

/* A row is put together from these, each of which ends with its separator. */
struct row_phrases {
	GString *vcpu;
	struct phrases states, exits, victims;
};

/* No CPU or task has a negative number, so that stands for none. */
static void add_number(GString *row, int number)
{
	if (number >= 0)
		g_string_append_printf(row, "%d", number);
	g_string_append_c(row, ',');
}

static const GString *state_phrase(struct phrases *phrases, const struct vcpu *vcpu,
				   const struct span *span)
{
	GString *text = phrase_for(phrases, span_key(span));

	if (text->len)
		return text;

	const struct vcpu *thief = vcpu_of_thread(vcpu->host, span->holder);

	csv_add_text(text, vm_state_name(span->state));
	csv_add_text(text, span_part(vcpu, span));
	add_number(text, span->host_cpu);
	add_number(text, span->holder);
	csv_add_text(text, span->holder == HOLDER_UNKNOWN
				   ? NULL
				   : dat_tasks_last_name(vcpu->host_names, span->holder));
	csv_add_text(text, thief ? thief->guest : NULL);
	return text;
}

static const GString *exit_phrase(struct phrases *phrases, const struct stall *stall)
{
	const uint32_t site = stall->vcpu->thread->exits.at[stall->exit].site;
	GString *text = phrase_for(phrases, (struct key){{site}});

	if (text->len)
		return text;

	g_autofree char *reason = vcpu_exit_reason(stall->vcpu, stall->exit);
	g_autofree char *detail = vcpu_exit_detail(stall->vcpu, stall->exit);

	csv_add_text(text, reason);
	csv_add_text(text, detail);
	return text;
}

static const GString *victim_phrase(struct phrases *phrases, const struct vcpu *vcpu, int32_t pid)
{
	GString *text = phrase_for(phrases, (struct key){{pid}});

	if (text->len)
		return text;
	add_number(text, pid);
	csv_add_text(text, vcpu_guest_task_name(vcpu, pid));
	text->str[text->len - 1] = '\n';
	return text;
}

/* `stall` is the stretch outside the guest that holds the span, or NULL. */
static void row_write(struct row_phrases *phrases, const struct vcpu *vcpu, const struct span *span,
		      const struct stall *stall, struct spool *spool)
{
	const int64_t times[] = {span->start, span->end, span->end - span->start};
	const bool is_loss = stall && state_in(span->state, STATES_LOST);

	spool_string(spool, phrases->vcpu);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
		spool_integer(spool, times[i]);
		spool_text(spool, ",");
	}
	spool_string(spool, state_phrase(&phrases->states, vcpu, span));
	if (stall)
		spool_string(spool, exit_phrase(&phrases->exits, stall));
	else
		spool_text(spool, ",,");
	spool_string(spool, victim_phrase(&phrases->victims, vcpu,
					  is_loss ? stall->guest_pid : TASK_UNKNOWN));
}

static uint64_t vcpu_write(const struct vcpu *vcpu, struct time_range range, struct spool *spool)
{
	struct row_phrases phrases = {g_string_new(NULL), phrases_new(), phrases_new(),
				      phrases_new()};
	struct span_walk walk = span_walk_begin(vcpu, range);
	struct stall stall = {.end = INT64_MIN};
	uint64_t n_rows = 0;

	csv_add_text(phrases.vcpu, vcpu->guest);
	add_number(phrases.vcpu, vcpu->number);
	add_number(phrases.vcpu, vcpu->thread->tid);
	for (struct span span; !spool->status && span_walk_next(&walk, &span); n_rows++) {
		const bool follows_exit =
			span.state > STATE_GUEST &&
			(span.start < stall.end || stall_at(vcpu, span.start, &stall));

		row_write(&phrases, vcpu, &span, follows_exit ? &stall : NULL, spool);
	}
	g_string_free(phrases.vcpu, TRUE);
	phrases_clear(&phrases.states);
	phrases_clear(&phrases.exits);
	phrases_clear(&phrases.victims);
	return n_rows;
}

uint64_t interval_csv_write(const struct export_job *job, struct spool *spool)
{
	const struct time_range range = session_range(job->session);
	uint64_t n_rows = 0;

	spool_text(spool, "guest,vcpu,host_tid,");
	spool_text(spool, job->session->reference->in_ticks
				  ? "start_ticks,end_ticks,duration_ticks,"
				  : "start_ns,end_ns,duration_ns,");
	spool_text(spool, "state,part,host_cpu,holder_tid,holder_task,holder_guest,"
			  "exit_reason,exit_detail,guest_pid,guest_task\n");
	ptr_array_for_each(const struct vcpu, vcpu, job->vcpus) {
		n_rows += vcpu_write(vcpu, range, spool);
		spool->fraction += 1.0 / job->vcpus->len;
	}
	return n_rows;
}
