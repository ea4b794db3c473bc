// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/msr_writes.h"

#include "base/array.h"
#include "vm/thread.h"

/* Spreads an MSR's number over the key, so that equal values of two MSRs differ. */
#define MSR_MIXER UINT64_C(0x9e3779b97f4a7c15)

bool msr_writes_init(struct msr_writes *writes, struct dat_formats *formats,
		     const GPtrArray *threads)
{
	dat_formats_lock();

	const int id = threads ? dat_formats_id(formats, "kvm", "kvm_msr")
			       : dat_formats_id(formats, "msr", "write_msr");

	*writes = (struct msr_writes){
		id,
		dat_formats_field(formats, id, "write"),
		dat_formats_field(formats, id, threads ? "ecx" : "msr"),
		dat_formats_field(formats, id, threads ? "data" : "val"),
		threads,
		g_array_new(FALSE, FALSE, sizeof(struct clock_mark)),
	};
	dat_formats_unlock();
	return writes->msr.size && writes->value.size;
}

void msr_writes_clear(struct msr_writes *writes)
{
	g_clear_pointer(&writes->marks, g_array_unref);
}

/* Past the last thread if it is none of them. */
static uint32_t thread_index(const GPtrArray *threads, int32_t tid)
{
	struct vm_thread *const *at = (struct vm_thread *const *)threads->pdata;
	const size_t index = PARTITION_POINT(i, 0, threads->len, at[i]->tid < tid);

	return index < threads->len && at[index]->tid == tid ? index : threads->len;
}

static void follow(void *context, const struct dat_run *run)
{
	struct msr_writes *writes = context;

	for (const struct dat_event *event = run->events; event < run->events + run->n_events;
	     event++) {
		if (event->id != writes->id ||
		    (writes->is_write.size && !dat_field_read(writes->is_write, event)))
			continue;

		const struct clock_mark mark = {
			event->ts,
			dat_field_read(writes->value, event) ^
				(uint32_t)dat_field_read(writes->msr, event) * MSR_MIXER,
			writes->threads ? thread_index(writes->threads, event->pid)
					: (uint32_t)run->cpu,
		};

		g_array_append_val(writes->marks, mark);
	}
}

struct dat_observer msr_writes_observer(struct msr_writes *writes)
{
	return (struct dat_observer){.context = writes, .follow = follow};
}

struct clock_marks msr_writes_marks(const struct msr_writes *writes)
{
	return (struct clock_marks){(const struct clock_mark *)writes->marks->data,
				    writes->marks->len};
}
