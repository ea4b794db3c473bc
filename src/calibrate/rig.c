// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/rig.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "calibrate/top_buffer.h"

/* Several times what a trial writes. */
#define BUFFER_KB 1024

#define NEEDS_ROOT "run it as root, or as a user who may write to all of tracefs"

static int tracefs_fail(const char *action, const char *folder, struct error *err)
{
	const bool denied = errno == EACCES || errno == EPERM || errno == EROFS;

	return error_set(err, -EIO, "cannot %s %s: %s%s", action, folder, g_strerror(errno),
			 denied ? "; " NEEDS_ROOT ", on a kernel that is not locked down" : "");
}

/* An instance starts with the top buffer's options. */
static void options_reset(struct tracefs_instance *instance)
{
	tracefs_trace_off(instance);
	tracefs_option_disable(instance, TRACEFS_OPTION_STACKTRACE);
	tracefs_option_disable(instance, TRACEFS_OPTION_USERSTACKTRACE);
	tracefs_option_enable(instance, TRACEFS_OPTION_MARKERS);
}

/* The instance then records no other CPU. */
static int pin(struct rig *rig, struct error *err)
{
	rig->cpu = sched_getcpu();
	if (rig->cpu < 0)
		return error_set(err, -EIO, "cannot tell this CPU: %s", g_strerror(errno));

	const size_t size = CPU_ALLOC_SIZE(rig->cpu + 1);
	g_autofree cpu_set_t *cpus = g_malloc0(size);

	CPU_SET_S(rig->cpu, size, cpus);
	if (sched_setaffinity(0, size, cpus) ||
	    tracefs_instance_set_affinity_set(rig->instance, cpus, size) < 0)
		return error_set(err, -EIO, "cannot keep to CPU %d: %s", rig->cpu,
				 g_strerror(errno));
	return 0;
}

static int instance_create(struct rig *rig, const char *folder, struct error *err)
{
	rig->name = g_strdup_printf("vmshark_%d_%08x", getpid(), g_random_int());
	rig->instance = tracefs_instance_create(rig->name);
	if (!rig->instance)
		return tracefs_fail("make an instance in", folder, err);
	/* libtracefs adopts one that exists. */
	if (!tracefs_instance_is_new(rig->instance)) {
		g_clear_pointer(&rig->instance, tracefs_instance_free);
		return error_set(err, -EEXIST, "the instance %s exists", rig->name);
	}
	options_reset(rig->instance);
	rig->clock = setting_read(rig->instance, "trace_clock");
	return rig->clock ? pin(rig, err) : tracefs_fail("read the clock in", folder, err);
}

static bool format_load(struct rig *rig, const char *system, const char *event)
{
	int size;
	char *text = tracefs_event_file_read(NULL, system, event, "format", &size);

	if (text)
		tep_parse_event(rig->tep, text, size, system);
	free(text);
	return tep_find_event_by_name(rig->tep, system, event);
}

int rig_open(struct rig *rig, struct error *err)
{
	/* This mounts tracefs if need be. */
	const char *folder = tracefs_tracing_dir();

	*rig = (struct rig){.lock = -1, .tep = tep_alloc()};
	tep_set_file_bigendian(rig->tep, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	if (!folder)
		return error_set(err, -ENOENT,
				 "tracefs is not mounted, and cannot be: " NEEDS_ROOT
				 ", on a kernel with CONFIG_FTRACE");
	rig->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (rig->lock < 0)
		return tracefs_fail("open", folder, err);
	/* Two runs would time each other's probes, and could both find the top buffer idle. */
	if (flock(rig->lock, LOCK_EX | LOCK_NB))
		return error_set(err, -EBUSY, "another vmshark calibrate is running");
	return instance_create(rig, folder, err);
}

static int probe_remove(struct rig *rig, struct error *err)
{
	/* Force turns this one probe off in a session that has enabled every event. */
	if (rig->probe && tracefs_dynevent_destroy(rig->probe, false) < 0 &&
	    tracefs_dynevent_destroy(rig->probe, true) < 0)
		return error_set(err, -EIO, "cannot remove the kprobe of group %s: %s", rig->name,
				 g_strerror(errno));
	g_clear_pointer(&rig->probe, tracefs_dynevent_free);
	return 0;
}

int rig_close(struct rig *rig, struct error *err)
{
	int status = probe_remove(rig, err);

	if (rig->instance && tracefs_instance_destroy(rig->instance))
		status = error_set(err, -EIO, "cannot remove the instance %s: %s", rig->name,
				   g_strerror(errno));
	tracefs_dynevent_free(rig->probe);
	tracefs_instance_free(rig->instance);
	tep_free(rig->tep);
	if (rig->lock >= 0)
		close(rig->lock);
	g_free(rig->clock);
	g_free(rig->name);
	return status;
}

static int probe_create(struct rig *rig, enum probe_kind kind, struct error *err)
{
	const char *event = kind_recipes[kind].events[0];

	if (!tracefs_file_exists(NULL, "kprobe_events"))
		return error_set(err, -ENOTSUP, "the kernel has no kprobe events");

	struct tracefs_dynevent *probe =
		kind == KIND_KPROBE
			? tracefs_kprobe_alloc(rig->name, event, PROBED_FUNCTION, NULL)
			: tracefs_kretprobe_alloc(rig->name, event, PROBED_FUNCTION, NULL, 0);

	if (!tracefs_dynevent_create(probe)) {
		rig->probe = probe;
		return 0;
	}

	const int cause = errno;

	tracefs_dynevent_free(probe);
	return error_set(err, cause == ENOSYS || cause == ENOTSUP ? -ENOTSUP : -EIO,
			 "cannot probe " PROBED_FUNCTION ": %s", g_strerror(cause));
}

static bool has_tracer(struct tracefs_instance *instance, const char *tracer)
{
	g_autofree char *line = setting_read(instance, "available_tracers");
	g_auto(GStrv) tracers = g_strsplit(line ? line : "", " ", 0);

	/* With no filter it would trace the whole kernel. */
	return g_strv_contains((const char *const *)tracers, tracer) &&
	       tracefs_file_exists(instance, "set_ftrace_filter");
}

int rig_prepare(struct rig *rig, enum probe_kind kind, struct error *err)
{
	const struct kind_recipe *recipe = &kind_recipes[kind];

	/* A probe is tried when it is armed. */
	if (!recipe->system)
		return 0;
	if (recipe->tracer && !has_tracer(NULL, recipe->tracer))
		return error_set(err, -ENOTSUP, "the kernel has no %s tracer with a filter",
				 recipe->tracer);
	for (int i = 0; i < kind_events_per_call(kind); i++)
		if (!format_load(rig, recipe->system, recipe->events[i]))
			return error_set(err, -ENOTSUP, "the kernel has no event %s:%s",
					 recipe->system, recipe->events[i]);
	return 0;
}

static int tracer_arm(const struct rig *rig, const char *tracer, struct settings *settings,
		      struct error *err)
{
	int status = 0;

	if (!has_tracer(rig->instance, tracer)) {
		settings->instance = NULL;
		status = top_buffer_check_idle(err);
	}
	if (!status)
		status = settings_change(settings, "set_ftrace_filter", PROBED_FUNCTION, err);
	if (status)
		return status;
	/* Before all else that a reader would notice: only this tells whether there is one. */
	status = settings_change(settings, "current_tracer", tracer, err);
	if (status == -EBUSY && !settings->instance)
		return error_set(err, -EBUSY,
				 "it needs the top buffer, which a program is reading");
	if (!status)
		status = settings_change(settings, "tracing_on", "0", err);
	return status ? status : settings_change(settings, "trace_clock", rig->clock, err);
}

static int events_arm(struct rig *rig, enum probe_kind kind, struct settings *settings,
		      struct error *err)
{
	const struct kind_recipe *recipe = &kind_recipes[kind];
	const char *system = recipe->system ? recipe->system : rig->name;
	int status = recipe->system ? 0 : probe_create(rig, kind, err);

	for (int i = 0; !status && i < kind_events_per_call(kind); i++) {
		g_autofree char *file =
			g_strdup_printf("events/%s/%s/enable", system, recipe->events[i]);

		status = settings_change(settings, file, "1", err);
	}
	return status;
}

static int buffer_enlarge(const struct rig *rig, struct settings *settings, struct error *err)
{
	g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/buffer_size_kb", rig->cpu);
	long long kb;

	if (!tracefs_instance_file_read_number(settings->instance, file, &kb) && kb >= BUFFER_KB)
		return 0;
	return settings_change(settings, file, G_STRINGIFY(BUFFER_KB), err);
}

int rig_arm(struct rig *rig, enum probe_kind kind, struct settings *settings, struct error *err)
{
	const char *tracer = kind_recipes[kind].tracer;
	int status = 0;

	*settings = (struct settings){.instance = rig->instance};
	if (tracer)
		status = tracer_arm(rig, tracer, settings, err);
	else if (kind != KIND_MARKER)
		status = events_arm(rig, kind, settings, err);
	return status ? status : buffer_enlarge(rig, settings, err);
}

int rig_disarm(struct rig *rig, struct settings *settings, struct error *err)
{
	const int status = settings_restore(settings, err);

	return status ? status : probe_remove(rig, err);
}
