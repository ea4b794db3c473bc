// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Checks the tables of CPUs against each other. A corrupt offset or size would otherwise show one
 * CPU's events as another's, or hide some, and a small file could list the same bytes without end.
 */
#include <inttypes.h>

#include "base/array.h"
#include "dat/block.h"
#include "dat/layout.h"

struct claim {
	struct dat_cpu *cpu;
	const struct dat_buffer *buffer;
	guint order; /* in the tables, which is also the recorder's */
};

static void cpu_drop(struct dat_file *file, struct dat_cpu *cpu)
{
	dat_file_damage(file, "CPU %d: its data cannot be at offset %" PRIu64, cpu->id,
			cpu->data.offset);
	cpu->data.size = 0;
	cpu->incomplete = file->salvaged = true;
}

void cpu_check_start(struct dat_file *file, struct dat_cpu *cpu, uint64_t floor)
{
	if (cpu->data.size && cpu->data.offset < floor)
		cpu_drop(file, cpu);
}

/* Plain data starts on a page, unless the writer keeps to that for no CPU. */
static void check_alignment(struct dat_file *file, const struct dat_buffer *buffer)
{
	bool any_aligned = false;

	array_for_each(const struct dat_cpu, cpu, buffer->cpus)
		any_aligned |= cpu->data.size && !(cpu->data.offset % buffer->page_size);
	array_for_each(struct dat_cpu, cpu, buffer->cpus)
		if (any_aligned && cpu->data.size && !cpu->data.compressed &&
		    cpu->data.offset % buffer->page_size)
			cpu_drop(file, cpu);
}

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	const int order = COMPARE(a->cpu->data.offset, b->cpu->data.offset);

	return order ? order : COMPARE(a->order, b->order);
}

static uint64_t claim_end(const struct dat_file *file, const struct claim *claim)
{
	const struct dat_extent *data = &claim->cpu->data;

	return data->offset + dat_file_holds(file, data->offset, data->size);
}

static void claim_cut(struct dat_file *file, const struct claim *claim, uint64_t size)
{
	dat_file_damage(file, "CPU %d: its data at offset %" PRIu64 " overlaps another CPU's",
			claim->cpu->id, claim->cpu->data.offset + size);
	claim->cpu->data.size = size;
	claim->cpu->incomplete = true;
	file->salvaged = true;
}

/* Of two that overlap, whether the second starts in the wrong place, or the first is too long. */
static bool is_misplaced(const struct dat_file *file, const struct claim *first,
			 const struct claim *second)
{
	const GArray *cpus = first->buffer->cpus;
	const struct dat_cpu *successor = first->cpu + 1;
	const struct dat_extent *data = &second->cpu->data;
	struct dat_block chunk;
	struct error err;

	if (data->compressed &&
	    dat_chunk_read(file, data->offset + DAT_CHUNK_COUNT_SIZE, &chunk, &err))
		return true;
	if (second->order < first->order || data->offset == first->cpu->data.offset)
		return true;
	return successor < (const struct dat_cpu *)cpus->data + cpus->len &&
	       successor->data.offset == round_up(claim_end(file, first), first->buffer->page_size);
}

static void overlaps_resolve(struct dat_file *file, const GArray *claims)
{
	const struct claim *before = NULL;

	array_for_each(const struct claim, claim, claims) {
		const struct dat_extent *data = &claim->cpu->data;

		if (!dat_file_holds(file, data->offset, data->size))
			continue;
		if (before && claim_end(file, before) > data->offset) {
			if (is_misplaced(file, before, claim)) {
				claim_cut(file, claim, 0);
				continue;
			}
			claim_cut(file, before, data->offset - before->cpu->data.offset);
		}
		before = claim;
	}
}

static bool starts_with_zeros(const struct dat_file *file, uint64_t offset)
{
	uint64_t start[2];
	struct error err;

	return dat_file_read(file, offset, start, sizeof(start), &err) || !(start[0] | start[1]);
}

/* Chunks have a count, which shows a size that is too small. Pages have only what follows them. */
static void check_for_surplus(struct dat_file *file, const struct claim *claim)
{
	struct dat_cpu *cpu = claim->cpu;
	const uint64_t end =
		round_up(claim_end(file, claim) - cpu->data.offset, claim->buffer->page_size) +
		cpu->data.offset;

	if (cpu->incomplete || (cpu->data.compressed && cpu->data.size) ||
	    end + claim->buffer->page_size > cpu->limit || starts_with_zeros(file, end))
		return;
	dat_file_damage(file,
			"CPU %d: its data is followed at offset %" PRIu64
			" by more that no CPU lists",
			cpu->id, end);
	cpu->incomplete = true;
}

static void limits_set(struct dat_file *file, const GArray *claims)
{
	uint64_t next = file->size, covered = 0;

	for (guint i = claims->len; i--;) {
		struct dat_cpu *cpu = g_array_index(claims, struct claim, i).cpu;

		cpu->limit = MIN(cpu->limit, next);
		if (cpu->data.size)
			next = MIN(next, cpu->data.offset);
	}
	file->n_extents = 0;
	array_for_each(const struct claim, claim, claims) {
		if (claim->cpu->data.offset >= covered)
			check_for_surplus(file, claim);
		covered = MAX(covered, claim_end(file, claim));
		file->n_extents += claim->cpu->data.size != 0;
	}
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct dat_cpu *)a)->id, ((const struct dat_cpu *)b)->id);
}

static void cpus_tidy(struct dat_buffer *buffer)
{
	guint n_kept = 0;

	array_for_each(const struct dat_cpu, cpu, buffer->cpus)
		if (cpu->data.size || cpu->incomplete)
			g_array_index(buffer->cpus, struct dat_cpu, n_kept++) = *cpu;
	g_array_set_size(buffer->cpus, n_kept);
	g_array_sort(buffer->cpus, compare_ids);
}

void extents_settle(struct dat_file *file)
{
	g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim));

	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		check_alignment(file, buffer);
	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(struct dat_cpu, cpu, buffer->cpus) {
			const struct claim claim = {cpu, buffer, claims->len};

			if ((cpu->data.offset || cpu->data.size) && cpu->data.offset < file->size)
				g_array_append_val(claims, claim);
		}
	g_array_sort(claims, compare_claims);
	overlaps_resolve(file, claims);
	limits_set(file, claims);
	ptr_array_for_each(struct dat_buffer, buffer, file->buffers)
		cpus_tidy(buffer);
}
