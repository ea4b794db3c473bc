// SPDX-License-Identifier: LGPL-2.1-or-later
#include "machine.h"

#include "bytes.h"
#include "random.h"

const char *const buffer_names[MAX_BUFFERS] = {"", "virt"};

void machine_init(struct machine *machine, int number, const char *name, int n_cpus, int n_buffers)
{
	struct rng rng = rng_new(RNG_TRACE_ID, number);

	*machine = (struct machine){
		.name = g_strdup(name),
		.file_name = number ? g_strdup_printf("trace-%s.dat", name) : g_strdup("trace.dat"),
		.trace_id = rng_next(&rng),
		.n_cpus = n_cpus,
		.n_buffers = n_buffers,
		.tasks = g_ptr_array_new_with_free_func(g_free),
		.idle = g_new0(struct task, n_cpus),
		.options = g_string_new(NULL),
	};
	for (int cpu = 0; cpu < n_cpus; cpu++)
		g_snprintf(machine->idle[cpu].name, COMM_SIZE, "swapper/%d", cpu);
	for (int buffer = 0; buffer < n_buffers; buffer++) {
		machine->rings[buffer] = g_new(struct ring, n_cpus);
		for (int cpu = 0; cpu < n_cpus; cpu++)
			ring_init(&machine->rings[buffer][cpu]);
	}
}

void machine_release(struct machine *machine)
{
	for (int buffer = 0; buffer < machine->n_buffers; buffer++) {
		for (int cpu = 0; cpu < machine->n_cpus; cpu++)
			ring_release(&machine->rings[buffer][cpu]);
		g_free(machine->rings[buffer]);
	}
	g_free(machine->name);
	g_free(machine->file_name);
	g_ptr_array_unref(machine->tasks);
	g_free(machine->idle);
	g_free(machine->kallsyms);
	g_string_free(machine->options, TRUE);
}

struct task *machine_add_task(struct machine *machine, int pid, const char *name_format, ...)
{
	struct task *task = g_new0(struct task, 1);
	va_list args;

	task->pid = pid;
	va_start(args, name_format);
	g_vsnprintf(task->name, COMM_SIZE, name_format, args);
	va_end(args);
	g_ptr_array_add(machine->tasks, task);
	return task;
}

void machine_record(struct machine *machine, struct ring *ring, uint64_t stored_time, int pid,
		    const struct event *event)
{
	event_encode(event, pid, ring_reserve(ring, stored_time, event_size(event->type)));
	machine->n_events++;
}

static void option_add_header(GString *out, enum option_id id, size_t size)
{
	bytes_add_int(out, id, 2);
	bytes_add_int(out, size, 4);
}

void option_add(GString *out, enum option_id id, const GString *payload)
{
	option_add_header(out, id, payload->len);
	g_string_append_len(out, payload->str, (gssize)payload->len);
}

void option_add_int(GString *out, enum option_id id, uint64_t value, int size)
{
	option_add_header(out, id, size);
	bytes_add_int(out, value, size);
}

void option_add_text(GString *out, enum option_id id, const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	g_string_vprintf(text, format, args);
	va_end(args);
	g_string_append_c(text, '\0');
	option_add(out, id, text);
}
