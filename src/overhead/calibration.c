// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overhead/calibration.h"

#include <glib.h>
#include <string.h>

#include "base/files.h"
#include "base/units.h"
#include "out/json.h"

#define FORMAT_NAME "vmshark-calibration"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

const char *probe_kind_name(enum probe_kind kind)
{
	static const char *const names[N_KINDS] = {"tracepoint", "syscall",  "kprobe",
						   "kretprobe",	 "function", "function_graph",
						   "marker",	 "other"};

	return names[kind];
}

const char *cost_status_name(enum cost_status status)
{
	static const char *const names[] = {"missing", "busy", "failed", "measured"};

	return names[status];
}

/* NULL if there is none of that type, or `object` is no object. */
static json_object *member(const json_object *object, const char *key, json_type type)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_member(const json_object *object, const char *key)
{
	return json_object_get_string(member(object, key, json_type_string));
}

static int ns_parse(const json_object *entry, const char *key, double *ns, struct error *err)
{
	if (!member(entry, key, json_type_double) && !member(entry, key, json_type_int))
		return error_set(err, -EBADMSG, "\"%s\" is not a number", key);
	*ns = json_object_get_double(json_object_object_get(entry, key));
	if (!(*ns >= 0 && *ns <= CALIBRATION_MAX_NS))
		return error_set(err, -EBADMSG, "\"%s\" is not between 0 and a second", key);
	return 0;
}

static int cost_parse(const json_object *entry, struct cost *cost, struct error *err)
{
	const char *status = text_member(entry, "status");

	if (!status)
		return error_set(err, -EBADMSG, "it has no \"status\"");
	cost->status = COST_FAILED;
	for (enum cost_status each = 0; each <= COST_MEASURED; each++)
		if (!strcmp(status, cost_status_name(each)))
			cost->status = each;
	if (cost->status != COST_MEASURED)
		return 0;
	if (ns_parse(entry, "ns", &cost->ns, err) ||
	    ns_parse(entry, "low_ns", &cost->low_ns, err) ||
	    ns_parse(entry, "high_ns", &cost->high_ns, err))
		return -EBADMSG;
	if (cost->low_ns > cost->ns || cost->ns > cost->high_ns)
		return error_set(err, -EBADMSG, "\"ns\" lies outside its interval");
	return 0;
}

static int kinds_parse(const json_object *kinds, struct calibration *calibration, struct error *err)
{
	bool seen[N_MEASURED_KINDS] = {0};

	for (size_t i = 0; i < json_object_array_length(kinds); i++) {
		const json_object *entry = json_object_array_get_idx(kinds, i);
		const char *name = text_member(entry, "kind");
		enum probe_kind kind = 0;

		if (!name)
			return error_set(err, -EBADMSG, "entry %zu of \"kinds\" has no \"kind\"",
					 i);
		while (kind < N_MEASURED_KINDS && strcmp(name, probe_kind_name(kind)) != 0)
			kind++;
		if (kind == N_MEASURED_KINDS)
			continue;
		if (seen[kind])
			return error_set(err, -EBADMSG, "%s is listed twice", name);
		seen[kind] = true;
		if (cost_parse(entry, &calibration->costs[kind], err)) {
			error_prefix(err, name);
			return -EBADMSG;
		}
	}
	return 0;
}

static int root_parse(const json_object *root, struct calibration *calibration, struct error *err)
{
	const int64_t version = json_object_get_int64(member(root, "version", json_type_int));
	const json_object *kinds = member(root, "kinds", json_type_array);
	const char *kernel = text_member(root, "kernel");

	if (g_strcmp0(text_member(root, "format"), FORMAT_NAME))
		return error_set(err, -EBADMSG, "not a file that vmshark calibrate wrote");
	if (version < 1)
		return error_set(err, -EBADMSG, "the calibration has no valid \"version\"");
	if (version > CALIBRATION_VERSION)
		return error_set(err, -ENOTSUP,
				 "the calibration is of version %" G_GINT64_FORMAT
				 ", and this vmshark reads up to %d",
				 version, CALIBRATION_VERSION);
	if (!kinds)
		return error_set(err, -EBADMSG, "the calibration has no list of \"kinds\"");
	g_strlcpy(calibration->kernel, kernel ? kernel : "", sizeof(calibration->kernel));
	return kinds_parse(kinds, calibration, err);
}

int calibration_parse(const void *bytes, size_t size, struct calibration *calibration,
		      struct error *err)
{
	*calibration = (struct calibration){0};
	if (!size || size > CALIBRATION_MAX_BYTES)
		return error_set(err, -EBADMSG, "not a calibration: it is %s",
				 size ? "too large" : "empty");

	g_autoptr(json_tokener) tokener = json_tokener_new();

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);

	g_autoptr(json_object) root = json_tokener_parse_ex(tokener, bytes, (int)size);
	const enum json_tokener_error failure = json_tokener_get_error(tokener);
	const size_t end = json_tokener_get_parse_end(tokener);

	if (failure == json_tokener_continue)
		return error_set(err, -EBADMSG, "not a calibration: its JSON is cut short");
	/* json-c takes a zero byte for the end. */
	if (failure || end < size)
		return error_set(err, -EBADMSG, "not a calibration: no valid JSON at byte %zu",
				 end);
	return root_parse(root, calibration, err);
}

int calibration_read(const char *path, struct calibration *calibration, struct error *err)
{
	g_autofree char *content = NULL;
	size_t size;
	int status = file_read_small(path, CALIBRATION_MAX_BYTES, &content, &size, err);

	if (!status)
		status = calibration_parse(content, size, calibration, err);
	if (status)
		error_prefix(err, path);
	return status;
}

static json_object *json_tenths(bool known, double value)
{
	return known ? json_object_new_double_s(value, decimal_figure(value, 1, false).text) : NULL;
}

static void append_cost(json_object *kinds, enum probe_kind kind, const struct cost *cost)
{
	const bool measured = cost->status == COST_MEASURED;
	json_object *entry = json_append_object(kinds);

	json_put(entry, "kind", json_text(probe_kind_name(kind)));
	json_put(entry, "status", json_text(cost_status_name(cost->status)));
	json_put(entry, "ns", json_tenths(measured, cost->ns));
	json_put(entry, "low_ns", json_tenths(measured, cost->low_ns));
	json_put(entry, "high_ns", json_tenths(measured, cost->high_ns));
	json_put_int(entry, "events_expected", (int64_t)cost->n_expected);
	json_put_int(entry, "events_written", (int64_t)cost->n_written);
	json_put(entry, "reason", json_text(measured ? NULL : cost->reason));
}

char *calibration_format(const struct calibration *calibration)
{
	const int layout =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	g_autoptr(json_object) root = json_object_new_object();

	json_put(root, "format", json_text(FORMAT_NAME));
	json_put_int(root, "version", CALIBRATION_VERSION);
	json_put(root, "kernel", json_text(calibration->kernel));
	json_put(root, "architecture", json_text(calibration->architecture));
	json_put(root, "clock", json_text(calibration->clock));
	json_put_int(root, "cpu", calibration->cpu);
	json_put_int(root, "rounds", calibration->n_rounds);
	json_put(root, "call_ns", json_tenths(true, calibration->call_ns));

	json_object *kinds = json_put_array(root, "kinds");

	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++)
		append_cost(kinds, kind, &calibration->costs[kind]);
	return g_strconcat(json_object_to_json_string_ext(root, layout), "\n", NULL);
}
