// SPDX-License-Identifier: LGPL-2.1-or-later
#include "truth.h"

#include <json.h>

#define TRUTH_FILE "truth.json"

static json_object *put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

static void put_int(json_object *object, const char *key, uint64_t value)
{
	put(object, key, json_object_new_uint64(value));
}

static void put_string(json_object *object, const char *key, const char *value)
{
	put(object, key, json_object_new_string(value));
}

static void put_by_pid(json_object *object, int pid, json_object *value)
{
	g_autofree char *key = g_strdup_printf("%d", pid);

	put(object, key, value);
}

static void append_int(json_object *array, uint64_t value)
{
	json_object_array_add(array, json_object_new_uint64(value));
}

static json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static void put_event_counts(json_object *file, const struct machine *machine)
{
	json_object *per_cpu = put(file, "events_per_cpu", json_object_new_array());
	uint64_t n_lost = 0;

	for (int cpu = 0; cpu < machine->n_cpus; cpu++) {
		uint64_t n_events = 0;

		for (int buffer = 0; buffer < machine->n_buffers; buffer++) {
			n_events += machine->rings[buffer][cpu].n_events;
			n_lost += machine->rings[buffer][cpu].n_lost;
		}
		append_int(per_cpu, n_events);
	}
	put_int(file, "events", machine->n_events);
	put_int(file, "lost_events", n_lost);
}

static void put_tasks(json_object *file, const struct machine *machine)
{
	json_object *names = put(file, "tasks", json_object_new_object());
	json_object *unlisted = put(file, "unlisted_pids", json_object_new_array());

	for (guint i = 0; i < machine->tasks->len; i++) {
		const struct task *task = machine->tasks->pdata[i];

		put_by_pid(names, task->pid, json_object_new_string(task->name));
		if (task->unlisted)
			append_int(unlisted, task->pid);
	}
}

static json_object *append_file(json_object *files, const struct machine *machine)
{
	json_object *file = append_object(files);
	g_autofree char *trace_id = g_strdup_printf("0x%016" PRIx64, machine->trace_id);

	put_string(file, "name", machine->name);
	put_string(file, "file", machine->file_name);
	put_string(file, "trace_id", trace_id);
	put_event_counts(file, machine);
	put_tasks(file, machine);
	return file;
}

static void append_host(json_object *files, const struct host *host)
{
	json_object *file = append_file(files, &host->machine);
	json_object *losses = put(file, "losses", json_object_new_array());

	for (guint i = 0; i < host->losses->len; i++) {
		const struct loss *loss = &g_array_index(host->losses, struct loss, i);
		json_object *row = append_object(losses);

		put_string(row, "buffer", buffer_names[loss->buffer]);
		put_int(row, "cpu", loss->cpu);
		put_int(row, "events", loss->n_events);
		put(row, "counted", json_object_new_boolean(loss->counted));
		put_int(row, "before", loss->before);
		put_int(row, "after", loss->after);
	}
}

static void append_guest(json_object *files, const struct guest *guest)
{
	json_object *file = append_file(files, &guest->machine);
	json_object *tids = put(file, "host_tids", json_object_new_array());

	for (int cpu = 0; cpu < guest->machine.n_cpus; cpu++)
		append_int(tids, guest->cpus[cpu].host_tid);
	put_string(file, "host", guest->host->name);
	put(file, "drift_ppm", json_object_new_double(guest->clock.drift_ppm));
}

static void put_exits(json_object *row, const struct vcpu *vcpu)
{
	json_object *by_reason = put(row, "exits_by_reason", json_object_new_object());
	uint64_t total = 0;

	for (int kind = 0; kind < N_EXIT_KINDS; kind++) {
		/* Several kinds can share a reason. */
		const char *name = exit_kinds[kind].reason[config.isa].name;
		uint64_t so_far = json_object_get_uint64(json_object_object_get(by_reason, name));

		if (vcpu->n_exits[kind])
			put_int(by_reason, name, so_far + vcpu->n_exits[kind]);
		total += vcpu->n_exits[kind];
	}
	put_int(row, "exits", total);
	put_int(row, "lost_exits", vcpu->n_lost_exits);
}

static void put_holders(json_object *row, const char *key, GTree *totals)
{
	json_object *holders = put(row, key, json_object_new_object());

	for (GTreeNode *node = g_tree_node_first(totals); node; node = g_tree_node_next(node))
		put_by_pid(holders, *(int *)g_tree_node_key(node),
			   json_object_new_int64(*(int64_t *)g_tree_node_value(node)));
}

static void append_vcpu(json_object *vcpus, const struct vcpu *vcpu)
{
	json_object *row = append_object(vcpus);

	put_string(row, "guest", vcpu->guest->machine.name);
	put_int(row, "vcpu", vcpu->index);
	put_int(row, "vcpu_id", vcpu->id);
	put_int(row, "host_tid", vcpu->thread.task->pid);

	json_object *cpus = put(row, "host_cpus", json_object_new_array());

	for (int cpu = 0; cpu < config.host_cpus; cpu++)
		if (vcpu->log.ran_on[cpu])
			append_int(cpus, cpu);
	put_exits(row, vcpu);
	for (int state = 0; state < N_STATES; state++) {
		g_autofree char *key = g_strconcat(state_names[state], "_ns", NULL);

		put_int(row, key, vcpu->log.ns[state]);
	}
	put_holders(row, "preempted_by", vcpu->log.ns_by_holder[STATE_PREEMPTED]);
	put_holders(row, "waiting_by", vcpu->log.ns_by_holder[STATE_WAITING]);
	put_int(row, "after_halt_ns", vcpu->after_halt_ns);
}

void truth_write(const struct host *host, const GPtrArray *guests, const struct vcpu *vcpus,
		 int n_vcpus)
{
	json_object *truth = json_object_new_object();

	put_int(truth, "start", host->first_event);
	put_int(truth, "end", host->last_event);

	json_object *files = put(truth, "files", json_object_new_array());
	json_object *rows = put(truth, "vcpus", json_object_new_array());

	append_host(files, host);
	for (guint i = 0; i < guests->len; i++)
		append_guest(files, guests->pdata[i]);
	for (int i = 0; i < n_vcpus; i++)
		append_vcpu(rows, &vcpus[i]);

	FILE *out = output_open(TRUTH_FILE);

	fprintf(out, "%s\n",
		json_object_to_json_string_ext(truth, JSON_C_TO_STRING_PRETTY |
							      JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE));
	output_close(out, TRUTH_FILE);
	json_object_put(truth);
}
