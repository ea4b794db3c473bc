// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/array.h"
#include "cli/info.h"

static json_object *put_vcpu(json_object *vcpus, int vcpu, int32_t host_tid)
{
	json_object *object = json_append_object(vcpus);

	json_put_int(object, "vcpu", vcpu);
	json_put(object, "host_tid", host_tid ? json_object_new_int(host_tid) : NULL);
	return object;
}

static void put_vcpus(json_object *vcpus, const struct machine *guest)
{
	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++) {
		const int32_t tid = machine_vcpu_thread(guest, vcpu);
		json_object *object = put_vcpu(vcpus, vcpu, tid);

		if (!guest->census.complete) {
			json_put(object, "host_cpus", NULL);
			continue;
		}

		json_object *cpus = json_put_array(object, "host_cpus");

		for (int cpu = 0; tid && guest->host && cpu < guest->host->file->n_cpus; cpu++)
			if (dat_tasks_ran_on(guest->host->tasks, tid, cpu))
				json_object_array_add(cpus, json_object_new_int(cpu));
	}
}

static void put_guest_options(json_object *guests, const struct dat_file *file)
{
	array_for_each(const struct dat_guest, guest, file->guests) {
		json_object *object = json_append_object(guests);

		json_put(object, "name", json_text(guest->name));
		json_put(object, "trace_id", json_trace_id(guest->trace_id));

		json_object *vcpus = json_put_array(object, "vcpus");

		for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++)
			put_vcpu(vcpus, (int)vcpu, guest->host_tids[vcpu]);
	}
}

static json_object *time_shift_json(const struct dat_time_shift *option)
{
	if (!option->layout)
		return NULL;

	json_object *object = json_object_new_object();

	json_put(object, "host_trace_id", json_trace_id(option->host_id));
	json_put(object, "layout", json_text(option->layout));
	json_put(object, "interpolate", json_object_new_boolean(option->shift.interpolate));

	json_object *samples = json_put_array(object, "samples");

	for (size_t cpu = 0; cpu < option->shift.n_tables; cpu++)
		for (size_t i = 0; i < option->shift.tables[cpu].n_samples; i++) {
			const struct clock_sample *sample = &option->shift.tables[cpu].samples[i];
			json_object *row = json_append_object(samples);

			json_put_int(row, "cpu", (int64_t)cpu);
			json_put_int(row, "time", sample->time);
			json_put_int(row, "offset", sample->offset);
			json_put(row, "ratio", json_object_new_uint64(sample->ratio));
			json_put_int(row, "fraction_bits", (int64_t)sample->fraction_bits);
		}
	return object;
}

static void put_census(json_object *object, const struct census *census)
{
	json_put_known(object, "events", census->complete, (int64_t)census->n_events);
	json_put_known(object, "lost_events", census->complete, (int64_t)census->n_lost);
	json_put_known(object, "gaps", census->complete, (int64_t)census->n_gaps);
	json_put_known(object, "uncounted_gaps", census->complete,
		       (int64_t)census->n_uncounted_gaps);
	json_put(object, "first_ts",
		 census->n_events ? json_object_new_int64(census->first_ts) : NULL);
	json_put(object, "last_ts",
		 census->n_events ? json_object_new_int64(census->last_ts) : NULL);
}

void info_fill_json(json_object *object, const struct machine *machine, bool verbose)
{
	const struct dat_file *file = machine->file;

	json_put(object, "name", json_text(machine->name));
	json_put(object, "role",
		 json_text(info_role_is_known(machine) ? machine_role_name(machine->role) : NULL));
	json_put(object, "file", json_text(file->path));
	json_put(object, "trace_id", json_trace_id(file->trace_id));
	json_put(object, "host", json_text(machine->host ? machine->host->name : NULL));
	json_put(object, "sync", json_text(machine_sync_name(machine->sync)));
	json_put(object, "clock", json_text(file->clock));
	json_put(object, "unit", json_unit(machine->in_ticks));
	json_put_int(object, "version", file->version);
	json_put(object, "compression", json_text(dat_compression_name(file->compression)));
	json_put_int(object, "cpus", file->n_cpus);
	put_census(object, &machine->census);
	put_vcpus(json_put_array(object, "vcpus"), machine);

	json_object *instances = json_put_array(object, "instances");

	for (guint i = 1; i < file->buffers->len; i++)
		json_object_array_add(instances, json_text(dat_file_buffer(file, i)->name));
	if (verbose) {
		put_guest_options(json_put_array(object, "guests"), file);
		json_put(object, "time_shift", time_shift_json(&file->time_shift));
	}
}
