// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/writer.h"

#include <inttypes.h>

#include "dat/layout.h"

#define UNKNOWN_THREAD (-1)

void dat_put(struct dat_writer *out, const void *bytes, size_t size)
{
	g_byte_array_append(out->bytes, bytes, size);
}

void dat_put_uint(struct dat_writer *out, uint64_t value, size_t size)
{
	uint8_t stored[sizeof(value)];

	store_uint(stored, size, out->big_endian, value);
	dat_put(out, stored, size);
}

void dat_put_string(struct dat_writer *out, const char *string)
{
	dat_put(out, string, strlen(string) + 1);
}

size_t dat_option_begin(struct dat_writer *out, uint16_t id)
{
	dat_put_uint(out, id, sizeof(id));
	dat_put_uint(out, 0, sizeof(uint32_t));
	return out->bytes->len;
}

void dat_option_end(struct dat_writer *out, size_t start)
{
	store_uint(out->bytes->data + start - sizeof(uint32_t), sizeof(uint32_t), out->big_endian,
		   out->bytes->len - start);
}

void dat_put_trace_id(struct dat_writer *out, uint64_t trace_id)
{
	const size_t start = dat_option_begin(out, DAT_OPTION_TRACEID);

	dat_put_uint(out, trace_id, sizeof(trace_id));
	dat_option_end(out, start);
}

void dat_put_guest(struct dat_writer *out, const struct dat_guest *guest)
{
	const size_t start = dat_option_begin(out, DAT_OPTION_GUEST);

	dat_put_string(out, guest->name);
	dat_put_uint(out, guest->trace_id, sizeof(uint64_t));
	dat_put_uint(out, guest->n_vcpus, sizeof(uint32_t));
	for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++) {
		const int32_t tid = guest->host_tids[vcpu];

		dat_put_uint(out, vcpu, sizeof(uint32_t));
		/* To KernelShark, 0 is the idle task. */
		dat_put_uint(out, tid ? tid : UNKNOWN_THREAD, sizeof(uint32_t));
	}
	dat_option_end(out, start);
}

void dat_put_tsc2nsec(struct dat_writer *out, uint32_t mult, uint32_t shift)
{
	const size_t start = dat_option_begin(out, DAT_OPTION_TSC2NSEC);

	dat_put_uint(out, mult, sizeof(mult));
	dat_put_uint(out, shift, sizeof(shift));
	dat_put_uint(out, out->stock_only ? STOCK_ONLY_TSC_OFFSET : 0, sizeof(uint64_t));
	dat_option_end(out, start);
}

static void put_number_option(struct dat_writer *out, enum dat_option id, int64_t number)
{
	const size_t start = dat_option_begin(out, id);
	g_autofree char *text = g_strdup_printf("%" PRId64, number);

	dat_put_string(out, text);
	if (out->stock_only)
		dat_put_string(out, STOCK_ONLY_TEXT);
	dat_option_end(out, start);
}

void dat_put_date(struct dat_writer *out, int64_t date_ns)
{
	put_number_option(out, DAT_OPTION_DATE, date_ns / NSEC_PER_USEC);
}

void dat_put_offset(struct dat_writer *out, int64_t offset_ns)
{
	put_number_option(out, DAT_OPTION_OFFSET, offset_ns);
}

/* One member of every sample. */
static void put_column(struct dat_writer *out, const struct clock_table *table, size_t member)
{
	for (size_t i = 0; i < table->n_samples; i++)
		dat_put_uint(out, G_STRUCT_MEMBER(uint64_t, &table->samples[i], member),
			     sizeof(uint64_t));
}

void dat_put_time_shift(struct dat_writer *out, uint64_t host_id, const struct clock_shift *shift,
			int n_cpus)
{
	const size_t start = dat_option_begin(out, DAT_OPTION_TIME_SHIFT);
	const uint32_t flags = (shift->interpolate ? TIME_SHIFT_INTERPOLATE : 0) |
			       (out->stock_only ? STOCK_ONLY_TIME_SHIFT_FLAG : 0);

	dat_put_uint(out, host_id, sizeof(host_id));
	dat_put_uint(out, flags, sizeof(uint32_t));
	dat_put_uint(out, n_cpus, sizeof(uint32_t));
	for (int cpu = 0; cpu < n_cpus; cpu++) {
		const struct clock_table *table = clock_shift_table(shift, cpu);

		dat_put_uint(out, table->n_samples, sizeof(uint32_t));
		put_column(out, table, offsetof(struct clock_sample, time));
		put_column(out, table, offsetof(struct clock_sample, offset));
		put_column(out, table, offsetof(struct clock_sample, ratio));
	}
	for (int cpu = 0; cpu < n_cpus; cpu++)
		put_column(out, clock_shift_table(shift, cpu),
			   offsetof(struct clock_sample, fraction_bits));
	dat_option_end(out, start);
}
