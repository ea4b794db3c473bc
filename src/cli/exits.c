// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark exits: exit reasons, with counts and handling times. */
#include "vm/exits.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "cli/analysis.h"
#include "cli/table.h"
#include "overhead/exit_tally.h"

/* One character for each power of two from here on; the ends take what lies beyond. */
#define SPARK_FIRST_BUCKET 8
#define SPARK_WIDTH 16

static char *by, *only_reason;

static int grouping_parse(const char *text, unsigned *grouping, struct error *err)
{
	static const char *const names[] = {"vcpu", "detail", "task", "function", NULL};
	g_auto(GStrv) words = g_strsplit(text ? text : "", ",", 0);

	for (char **word = words; *word; word++) {
		size_t i = 0;

		while (names[i] && strcmp(names[i], *word) != 0)
			i++;
		if (!names[i])
			return error_set(err, -EINVAL,
					 "--by takes vcpu, detail, task and function, not \"%s\"",
					 *word);
		*grouping |= 1U << i;
	}
	return 0;
}

static void put_histogram(json_object *buckets, const struct exit_group *group)
{
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (!group->histogram[i])
			continue;

		json_object *bucket = json_append_object(buckets);

		json_put_int(bucket, "from_ns", i ? INT64_C(1) << i : 0);
		json_put_int(bucket, "count", (int64_t)group->histogram[i]);
	}
}

static void append_group(json_object *rows, const struct exit_group *group,
			 const struct estimate *estimate, unsigned grouping)
{
	const bool sched = vm_host_tells(group->vcpu->host, STATES_STOLEN);
	json_object *row = json_append_object(rows);

	json_put(row, "guest", json_text(group->vcpu->guest));
	if (grouping & BY_VCPU)
		json_put_int(row, "vcpu", group->vcpu->number);
	json_put(row, "reason", json_text(group->reason));
	if (grouping & BY_DETAIL)
		json_put(row, "detail", json_text(group->detail));
	if (grouping & BY_TASK)
		json_put_guest_task(row, group->vcpu, group->guest_pid);
	if (grouping & BY_FUNCTION)
		json_put(row, "function", json_text(group->function));
	json_put_int(row, "count", (int64_t)group->count);
	json_put_int(row, "timed", (int64_t)group->n_timed);
	json_put_known(row, "total_ns", group->n_timed, group->total_ns);
	json_put_known(row, "p50_ns", group->n_timed, group->p50_ns);
	json_put_known(row, "p99_ns", group->n_timed, group->p99_ns);
	json_put_known(row, "max_ns", group->n_timed, group->max_ns);
	json_put_known(row, "asleep_ns", sched, group->asleep_ns);
	json_put_known(row, "steal_ns", sched, group->stolen_ns);
	if (estimate)
		json_put_estimate(row, estimate);
	put_histogram(json_put_array(row, "histogram"), group);
}

static struct figure sparkline(const struct exit_group *group)
{
	static const char levels[] = " .:-=+*#";
	uint64_t counts[SPARK_WIDTH] = {0}, most = 1;
	struct figure line = {"|"};

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		uint64_t *count = &counts[CLAMP(i - SPARK_FIRST_BUCKET, 0, SPARK_WIDTH - 1)];

		*count += group->histogram[i];
		most = MAX(most, *count);
	}
	for (int i = 0; i < SPARK_WIDTH; i++)
		line.text[1 + i] = levels[(counts[i] * (strlen(levels) - 1) + most - 1) / most];
	line.text[1 + SPARK_WIDTH] = '|';
	return line;
}

static void group_cells(struct table *table, const struct analysis *analysis,
			const struct exit_group *group, const struct estimate *estimate,
			unsigned grouping)
{
	const int64_t times[] = {group->total_ns, group->p50_ns, group->p99_ns, group->max_ns};

	table_cell(table, "%s", group->vcpu->guest);
	if (grouping & BY_VCPU)
		table_cell(table, "%d", group->vcpu->number);
	table_cell(table, "%s", group->reason);
	if (grouping & BY_DETAIL)
		table_cell(table, "%s", group->detail ? group->detail : "-");
	if (grouping & BY_TASK)
		table_take(table, vcpu_guest_task_label(group->vcpu, group->guest_pid));
	if (grouping & BY_FUNCTION)
		table_cell(table, "%s", group->function ? group->function : "unknown");
	table_cell(table, "%" PRIu64, group->count);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		table_cell(table, "%s",
			   group->n_timed ? analysis_duration(analysis, times[i]).text : "-");
	if (estimate)
		table_cell(table, "%s", estimate_share(estimate).text);
	if (!(grouping & ~BY_VCPU))
		table_cell(table, "%s", group->n_timed ? sparkline(group).text : "");
}

static void print_table(const struct analysis *analysis, const GArray *groups,
			const struct estimate *estimates, unsigned grouping)
{
	g_autofree char *scale = g_strdup_printf(
		"|%s to %s", analysis_duration(analysis, INT64_C(1) << SPARK_FIRST_BUCKET).text,
		analysis_duration(analysis, INT64_C(1) << (SPARK_FIRST_BUCKET + SPARK_WIDTH)).text);
	g_autofree char *headings = g_strconcat(
		"VM", grouping & BY_VCPU ? "|>vCPU" : "", "|reason",
		grouping & BY_DETAIL ? "|detail" : "", grouping & BY_TASK ? "|guest task" : "",
		grouping & BY_FUNCTION ? "|guest function" : "", "|>count|>total|>p50|>p99|>max",
		analysis->tally ? "|>tracing" : "", grouping & ~BY_VCPU ? "" : scale, NULL);
	struct table *table = table_new(headings);

	array_for_each(const struct exit_group, group, groups)
		group_cells(table, analysis, group, estimates ? estimates++ : NULL, grouping);
	analysis_print_range(analysis);
	if (!groups->len)
		analysis_print_nothing(analysis, "No exits.");
	table_print_titled(
		table, "Handling time: on a host CPU from exit to entry, without sleep or steal");
}

/* One for each group; NULL without --overhead. */
static struct estimate *groups_estimate(const struct analysis *analysis, const GArray *groups,
					unsigned grouping)
{
	if (!analysis->tally)
		return NULL;

	struct exit_tally *exits = exit_tally_new(analysis->tally, analysis->vcpus, grouping);
	g_autofree struct event_counts *counts = exit_tally_between(exits, groups, analysis->range);
	struct estimate *estimates = g_new(struct estimate, groups->len);

	for (guint i = 0; i < groups->len; i++)
		estimates[i] = analysis_estimate(
			analysis, counts[i], g_array_index(groups, struct exit_group, i).total_ns);
	exit_tally_free(exits);
	return estimates;
}

static void report(const struct analysis *analysis, unsigned grouping, bool json)
{
	struct exit_index *index = exit_index_new(analysis->vcpus, grouping);
	g_autoptr(GArray) groups = exit_groups_between(index, analysis->range);

	exit_index_free(index);
	for (guint i = groups->len; only_reason && i--;)
		if (g_ascii_strcasecmp(g_array_index(groups, struct exit_group, i).reason,
				       only_reason))
			g_array_remove_index(groups, i);

	g_autofree struct estimate *estimates = groups_estimate(analysis, groups, grouping);

	if (!json) {
		print_table(analysis, groups, estimates, grouping);
		return;
	}

	json_object *root = analysis_json(analysis), *rows = json_put_array(root, "exits");

	for (guint i = 0; i < groups->len; i++)
		append_group(rows, &g_array_index(groups, struct exit_group, i),
			     estimates ? &estimates[i] : NULL, grouping);
	json_print(root, true);
}

static int exits_run(struct invocation *call, struct error *err)
{
	struct analysis analysis;
	unsigned grouping = 0;

	if (grouping_parse(by, &grouping, err))
		return -EINVAL;

	const unsigned wants = (grouping & BY_FUNCTION ? WANT_EXITS : WANT_REASONS) |
			       (grouping & BY_TASK ? WANT_TIMELINES : 0);
	const int status = analysis_open(call, wants, &analysis, err);

	if (!status)
		report(&analysis, grouping, call->json);
	analysis_clear(&analysis);
	return status;
}

static const GOptionEntry options[] = {
	{"by", 0, 0, G_OPTION_ARG_FILENAME, &by,
	 "Also group by these: vcpu, detail (MSR, port, address), task, function", "A,B..."},
	{"reason", 0, 0, G_OPTION_ARG_FILENAME, &only_reason, "Only exits for this reason", "NAME"},
	G_OPTION_ENTRY_NULL,
};

const struct command exits_command = {
	.name = "exits",
	.summary = "Count the VM exits by reason, with their handling times.",
	.options = options,
	.takes_any_vm = true,
	.run = exits_run,
};
