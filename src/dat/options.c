// SPDX-License-Identifier: LGPL-2.1-or-later
/* The options that versions 6 and 7 store alike. */
#include <inttypes.h>

#include "dat/layout.h"

#define VCPU_RECORD_SIZE 8
#define MAX_TSC_SHIFT 63
#define MAX_GUESTS 32768
#define MAX_VCPUS_OF_ALL_GUESTS (1 << 20)

char *active_clock(const struct cursor *text)
{
	const char *open = memchr(text->at, '[', cursor_left(text));
	const char *close = open ? memchr(open, ']', (const char *)text->end - open) : NULL;

	return close ? g_strndup(open + 1, close - open - 1) : NULL;
}

static void replace_text(char **text, char *replacement)
{
	g_free(*text);
	*text = replacement;
}

/* Reads a number of a text option, and moves past it. Sets `*text` to NULL if there is none. */
static uint64_t take_number(const char **text, guint base)
{
	char *end = NULL;
	const uint64_t number = *text ? g_ascii_strtoull(*text, &end, base) : 0;

	*text = end == *text ? NULL : end;
	return number;
}

static int time_option_parse(struct cursor *in, const char *name, int64_t unit, int64_t *sum,
			     struct error *err)
{
	g_autofree char *text = cursor_dup_text(in);
	const char *rest = text;
	const int64_t value = (int64_t)take_number(&rest, 0);

	if (!rest)
		return error_set(err, -EBADMSG, "%s option holds no number", name);
	*sum = clock_saturate((__int128)value * unit + *sum);
	return 0;
}

static int trace_id_parse(struct cursor *in, uint64_t *trace_id, struct error *err)
{
	if (cursor_left(in) == sizeof(*trace_id)) {
		*trace_id = cursor_u64(in);
		return 0;
	}

	/* Recorders of 2019 wrote "\nTraceID: 123\n". */
	g_autofree char *text = cursor_dup_text(in);
	const char *number = strchr(text, ' ');

	*trace_id = take_number(&number, 10);
	return number ? 0 : error_set(err, -EBADMSG, "TRACEID option holds no id");
}

/* A guest CPU may be listed twice, out of order, or beyond the count; a thread id may be -1. */
static int guest_set_thread(struct dat_guest *guest, uint64_t cpu, int32_t tid, struct error *err)
{
	if (cpu >= DAT_MAX_CPUS)
		return error_set(err, -EBADMSG,
				 "GUEST option lists vCPU %" PRIu64 "; the limit is %d", cpu,
				 DAT_MAX_CPUS);
	if (cpu >= guest->n_vcpus)
		guest->host_tids = g_renew(int32_t, guest->host_tids, cpu + 1);
	while (guest->n_vcpus <= cpu)
		guest->host_tids[guest->n_vcpus++] = 0;
	guest->host_tids[cpu] = MAX(tid, 0);
	return 0;
}

static int guest_binary_parse(struct cursor *in, struct dat_guest *guest, struct error *err)
{
	guest->name = g_strdup(cursor_string(in));
	guest->trace_id = cursor_u64(in);

	const uint32_t n_vcpus = cursor_u32(in);
	int status = 0;

	if (in->overran)
		return error_set(err, -EBADMSG, "GUEST option is cut short");
	if (n_vcpus > cursor_left(in) / VCPU_RECORD_SIZE)
		return error_set(err, -EBADMSG, "GUEST option lists %u vCPUs in %zu bytes", n_vcpus,
				 cursor_left(in));
	if (n_vcpus > DAT_MAX_CPUS)
		return error_set(err, -E2BIG, "a guest's %u vCPUs are beyond the limit of %d",
				 n_vcpus, DAT_MAX_CPUS);
	for (uint32_t i = 0; i < n_vcpus && !status; i++) {
		const uint32_t cpu = cursor_u32(in);

		status = guest_set_thread(guest, cpu, (int32_t)cursor_u32(in), err);
	}
	return status;
}

/* Recorders of 2019 wrote "Guest NAME ID COUNT", then "CPU TID" for each vCPU. */
static int guest_text_parse(const char *text, struct dat_guest *guest, struct error *err)
{
	const char *name = strchr(text, ' ');
	const char *rest = name ? strchr(name + 1, ' ') : NULL;
	int status = 0;

	if (rest)
		guest->name = g_strndup(name + 1, rest - name - 1);
	guest->trace_id = take_number(&rest, 10);
	for (uint64_t n = take_number(&rest, 10); n && rest && !status; n--) {
		const uint64_t cpu = take_number(&rest, 10);

		status = guest_set_thread(guest, cpu, (int32_t)take_number(&rest, 10), err);
	}
	return rest ? status : error_set(err, -EBADMSG, "GUEST option is malformed text");
}

static int guest_option_parse(struct dat_file *file, struct cursor *in, struct error *err)
{
	const bool is_text = memchr(in->at, '\0', cursor_left(in)) == in->end - 1;
	struct dat_guest guest = {0};

	if (file->guests->len == MAX_GUESTS)
		return error_set(err, -E2BIG, "more GUEST options than the limit of %d",
				 MAX_GUESTS);

	int status = is_text ? guest_text_parse((const char *)in->at, &guest, err)
			     : guest_binary_parse(in, &guest, err);
	struct dat_guest *earlier = (struct dat_guest *)dat_file_guest(file, guest.trace_id);
	struct dat_guest unused = guest;

	file->n_guest_vcpus += guest.n_vcpus;
	if (file->n_guest_vcpus > MAX_VCPUS_OF_ALL_GUESTS)
		status = error_set(err, -E2BIG,
				   "the guests together have more vCPUs than the limit of %d",
				   MAX_VCPUS_OF_ALL_GUESTS);
	if (!status && !earlier) {
		g_hash_table_insert(file->guest_places,
				    g_memdup2(&guest.trace_id, sizeof(guest.trace_id)),
				    GUINT_TO_POINTER(file->guests->len));
		g_array_append_val(file->guests, guest);
		return 0;
	}
	if (!status) {
		unused = *earlier;
		*earlier = guest;
	}
	g_free(unused.name);
	g_free(unused.host_tids);
	return status;
}

static int cpu_count_parse(struct dat_file *file, struct cursor *in, struct error *err)
{
	const uint32_t n_cpus = cursor_u32(in);

	if (in->overran)
		return error_set(err, -EBADMSG, "CPUCOUNT option is cut short");
	if (n_cpus > DAT_MAX_CPUS)
		return error_set(err, -EBADMSG, "CPUCOUNT option: " CPU_LIMIT_ERROR, n_cpus,
				 DAT_MAX_CPUS);
	file->n_cpus = (int)n_cpus;
	return 0;
}

/* The option's third value, an offset, is ignored by every reader. */
static int tsc2nsec_parse(struct dat_file *file, struct cursor *in, struct error *err)
{
	const uint32_t mult = cursor_u32(in);
	const uint32_t shift = cursor_u32(in);

	if (in->overran || shift > MAX_TSC_SHIFT)
		return error_set(err, -EBADMSG, "TSC2NSEC option is malformed");
	file->tsc_mult = mult;
	file->tsc_shift = shift;
	return 0;
}

static int option_dispatch(struct dat_file *file, uint16_t id, struct cursor *in, struct error *err)
{
	switch (id) {
	case DAT_OPTION_DATE:
		return time_option_parse(in, "DATE", NSEC_PER_USEC, &file->date_ns, err);
	case DAT_OPTION_OFFSET:
		return time_option_parse(in, "OFFSET", 1, &file->offset_ns, err);
	case DAT_OPTION_TRACECLOCK:
		/* Later ones belong to instances. */
		if (!file->clock)
			file->clock = active_clock(in);
		return 0;
	case DAT_OPTION_UNAME:
		replace_text(&file->uname, cursor_dup_text(in));
		return 0;
	case DAT_OPTION_VERSION:
		replace_text(&file->recorder, cursor_dup_text(in));
		return 0;
	case DAT_OPTION_CPUCOUNT:
		return cpu_count_parse(file, in, err);
	case DAT_OPTION_TRACEID:
		return trace_id_parse(in, &file->trace_id, err);
	case DAT_OPTION_TIME_SHIFT:
		return time_shift_parse(*in, &file->time_shift, err);
	case DAT_OPTION_GUEST:
		return guest_option_parse(file, in, err);
	case DAT_OPTION_TSC2NSEC:
		return tsc2nsec_parse(file, in, err);
	default:
		return 0;
	}
}

bool option_is_stock_only(uint16_t id, struct cursor in)
{
	switch (id) {
	case DAT_OPTION_DATE:
	case DAT_OPTION_OFFSET:
		cursor_string(&in);
		return cursor_expect(&in, STOCK_ONLY_TEXT, sizeof(STOCK_ONLY_TEXT));
	case DAT_OPTION_TIME_SHIFT:
		cursor_u64(&in); /* the host */
		return cursor_u32(&in) == (STOCK_ONLY_TIME_SHIFT_FLAG | TIME_SHIFT_INTERPOLATE);
	case DAT_OPTION_TSC2NSEC:
		cursor_u64(&in); /* the rate */
		return cursor_u64(&in) == STOCK_ONLY_TSC_OFFSET;
	default:
		return false;
	}
}

int option_parse(struct dat_file *file, struct option *option, struct error *err)
{
	if (option_is_stock_only(option->id, option->payload))
		return 0;
	return option_dispatch(file, option->id, &option->payload, err);
}
