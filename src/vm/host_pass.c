// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/host_pass.h"

#include <pthread.h>

#include "base/array.h"
#include "vm/coverage.h"
#include "vm/states.h"

/* Whether these were recorded changes what other events mean. */
#define DECISIVE_KINDS                                                                             \
	(EVENT_BIT(EVENT_ENTRY) | EVENT_BIT(EVENT_EXIT) | EVENT_BIT(EVENT_SWITCH) |                \
	 EVENT_BIT(EVENT_WAKEUP) | EVENT_BIT(EVENT_WAKING))
#define MET_SLOTS 64

struct host_pass {
	struct dat_file *file;
	bool in_ticks;
	struct vm_host *host;
	uint32_t wanted_kinds;

	/* The survey. */
	pthread_mutex_t lock;
	GHashTable *tid_set;
	GArray *tids; /* int32_t, as they turned up */
	uint32_t recorded;
	struct coverage *coverage;

	struct dat_merge *merge;
	struct states *states; /* NULL before the first sorted batch */
	guint n_tids_added;
	bool too_late;
	bool wanted[UINT16_MAX + 1];
	GPtrArray *picks; /* by slice: a GPtrArray of its wanted events */
};

static void survey_add_tid(struct host_pass *pass, int32_t tid)
{
	pthread_mutex_lock(&pass->lock);
	if (tid > 0 && g_hash_table_add(pass->tid_set, GINT_TO_POINTER(tid)))
		g_array_append_val(pass->tids, tid);
	pthread_mutex_unlock(&pass->lock);
}

static void survey(void *context, const struct dat_run *run)
{
	const uint32_t kvm_kinds = EVENT_BIT(EVENT_ENTRY) | EVENT_BIT(EVENT_EXIT);
	struct host_pass *pass = context;
	const struct kvm_events *events = pass->host->events;
	int32_t met[MET_SLOTS] = {0};
	uint32_t kinds = 0;

	for (const struct dat_event *event = run->events; event < run->events + run->n_events;
	     event++) {
		const uint32_t bit = EVENT_BIT(kvm_event_kind(events, event));
		/* Without a branch on the kind: other events count as pid 0, which is always met.
		 */
		const int32_t tid = event->pid & -(int32_t)((bit & kvm_kinds) != 0);
		int32_t *slot = &met[tid ? 1 + (uint32_t)tid % (MET_SLOTS - 1) : 0];

		kinds |= bit;
		if (G_UNLIKELY(*slot != tid)) {
			*slot = tid;
			survey_add_tid(pass, tid);
		}
	}
	pthread_mutex_lock(&pass->lock);
	pass->recorded |= kinds & pass->wanted_kinds;
	coverage_add(pass->coverage, run, kinds & kvm_kinds, kinds & EVENT_BIT(EVENT_SWITCH));
	pthread_mutex_unlock(&pass->lock);
}

/* Brings the state machine up to the survey. Nothing is decoding at this moment. */
static void catch_up(struct host_pass *pass, bool events_were_passed)
{
	struct vm_host *host = pass->host;
	/* A thread's first KVM event is the first that matters, unless switches are read too. */
	const bool missed_switches = pass->n_tids_added < pass->tids->len && host->depth != VM_GAPS;

	if (pass->states)
		pass->too_late |=
			missed_switches || ((pass->recorded ^ host->recorded) & DECISIVE_KINDS);
	else
		pass->too_late |= missed_switches && events_were_passed;
	host->recorded = pass->recorded;
	if (!pass->states)
		pass->states = states_new(host, pass->file->n_cpus, pass->in_ticks);
	while (pass->n_tids_added < pass->tids->len)
		states_add_thread(pass->states,
				  g_array_index(pass->tids, int32_t, pass->n_tids_added++));
}

static void batch_begin(void *context, G_GNUC_UNUSED size_t n_events, size_t n_slices)
{
	struct host_pass *pass = context;

	catch_up(pass, dat_merge_n_batches(pass->merge) > 1);
	while (pass->picks->len < n_slices)
		g_ptr_array_add(pass->picks, g_ptr_array_new());
}

static void slice_pick(void *context, size_t index, struct dat_batch slice,
		       G_GNUC_UNUSED size_t position)
{
	const struct host_pass *pass = context;
	GPtrArray *picks = pass->picks->pdata[index];
	size_t n = 0;

	g_ptr_array_set_size(picks, (int)slice.n_events);
	for (size_t i = 0; i < slice.n_events; i++) {
		picks->pdata[n] = (void *)slice.events[i];
		n += pass->wanted[(uint16_t)slice.events[i]->id];
	}
	picks->len = n;
}

static void slice_feed(void *context, size_t index, G_GNUC_UNUSED struct dat_batch slice,
		       G_GNUC_UNUSED size_t position)
{
	const struct host_pass *pass = context;
	const GPtrArray *picks = pass->picks->pdata[index];

	if (!pass->too_late)
		states_feed(pass->states, (const struct dat_event *const *)picks->pdata, picks->len,
			    dat_merge_losses(pass->merge));
}

static void host_reset(struct vm_host *host)
{
	g_ptr_array_set_size(host->threads, 0);
	interner_free(host->holders);
	interner_free(host->sites);
	host->holders = interner_new();
	host->sites = interner_new();
}

struct host_pass *host_pass_new(struct dat_file *file, struct dat_formats *formats,
				enum vm_depth depth, bool in_ticks)
{
	struct host_pass *pass = g_new0(struct host_pass, 1);
	struct vm_host *host = pass->host = g_new0(struct vm_host, 1);

	host->depth = depth;
	host->events = kvm_events_new(formats);
	host->threads = g_ptr_array_new_with_free_func((GDestroyNotify)vm_thread_free);
	host_reset(host);
	pass->file = file;
	pass->in_ticks = in_ticks;
	pass->wanted_kinds = depth == VM_GAPS ? EVENT_BIT(EVENT_ENTRY) | EVENT_BIT(EVENT_EXIT)
					      : ~EVENT_BIT(EVENT_OTHER);
	if (depth == VM_STATES)
		pass->wanted_kinds &= ~kvm_mere_details();
	for (int id = 0; id <= UINT16_MAX; id++)
		pass->wanted[id] = pass->wanted_kinds & EVENT_BIT(host->events->kinds[id]);
	pthread_mutex_init(&pass->lock, NULL);
	pass->tid_set = g_hash_table_new(NULL, NULL);
	pass->tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
	pass->coverage = coverage_new(file);
	pass->picks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	array_for_each(const struct dat_guest, guest, file->guests)
		for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++)
			survey_add_tid(pass, guest->host_tids[vcpu]);
	return pass;
}

void host_pass_attach(struct host_pass *pass, struct dat_merge *merge)
{
	const struct kvm_events *events = pass->host->events;

	pass->merge = merge;
	if (events->entry_id < 0 && events->exit_id < 0 && !pass->tids->len)
		return;
	dat_merge_add_observer(merge, &(struct dat_observer){
					      .context = pass,
					      .inspect = survey,
					      .begin = batch_begin,
					      .work = slice_pick,
					      .in_order = slice_feed,
				      });
}

bool host_pass_has_threads(struct host_pass *pass)
{
	return pass->tids->len;
}

struct vm_host *host_pass_finish(struct host_pass *pass, const struct dat_merge *merge)
{
	struct vm_host *host = pass->host;

	catch_up(pass, false);
	states_finish(g_steal_pointer(&pass->states), coverage_end(pass->coverage),
		      dat_merge_losses(merge));
	if (pass->too_late) {
		host_reset(host);
		pass->too_late = false;
		pass->n_tids_added = 0;
		return NULL;
	}
	coverage_apply(pass->coverage, host);
	coverage_free(pass->coverage);
	g_ptr_array_unref(pass->picks);
	g_array_unref(pass->tids);
	g_hash_table_unref(pass->tid_set);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass);
	return host;
}
