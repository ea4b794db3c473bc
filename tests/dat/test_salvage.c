// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Cuts generated files at every point, and corrupts every byte of their tables. What is read must
 * be events of the whole file, and whatever is missing must be noted and lie within a loss.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "support/generated.h"

#define N_CPUS 3
#define N_LANES (2 * N_CPUS)
/* Without VMSHARK_THOROUGH, of the bytes that are far from any edge. */
#define STRIDE 37
#define NEAR 40
#define TAIL_SIZE 700
#define FLIPPED_BITS 0x51
#define PAGE_SIZE 4096
#define CHUNK_LEAD 12

static const char *const shapes[] = {
	"--version=6 --instance",
	"--version=7 --big-endian --long=4",
	"--compression=zstd",
	"--compression=zlib",
};

struct seen {
	int64_t ts;
	uint64_t end; /* of the record or its chunk, in the file */
};

struct reading {
	GArray *lanes[N_LANES]; /* struct seen */
	GArray *losses;
	GArray *edges; /* where each CPU's data starts, and each chunk */
	bool is_damaged, has_other_cpus;
	guint n_buffers;
};

static void add_event(struct reading *reading, const struct machine *machine,
		      const struct dat_event *event)
{
	const struct dat_run *run = event->run;
	const struct dat_cpu *cpu = (const struct dat_cpu *)run->source->buffer->cpus->data;

	while (cpu->id != run->cpu)
		cpu++;

	const struct dat_block *block = &g_array_index(cpu->blocks, struct dat_block, run->block);
	const struct seen seen = {
		event->ts, block->offset + (block->packed_size ? block->packed_size
							       : event->offset + event->size)};
	const size_t lane = (run->source != machine->sources) * N_CPUS + run->cpu;

	reading->has_other_cpus |= run->cpu >= N_CPUS;
	if (run->cpu < N_CPUS)
		g_array_append_val(reading->lanes[lane], seen);
	if (event == run->events)
		g_array_append_val(reading->edges, block->offset);
}

/* False if the file is refused. */
static bool reading_make(struct reading *reading, int fd)
{
	g_autofree char *path = descriptor_path(fd);
	struct error err;
	struct machine *machine = machine_open(path, &err);

	*reading = (struct reading){.edges = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
	for (int lane = 0; lane < N_LANES; lane++)
		reading->lanes[lane] = g_array_new(FALSE, FALSE, sizeof(struct seen));
	if (!machine)
		return false;

	struct dat_merge *merge = machine_merge(machine);

	for (struct dat_batch batch; dat_merge_next(merge, &batch);)
		for (size_t i = 0; i < batch.n_events; i++)
			if (batch.events[i]->id != DAT_EVENT_LOST)
				add_event(reading, machine, batch.events[i]);
	reading->losses = g_array_copy((GArray *)dat_merge_losses(merge));
	reading->is_damaged = machine->file->damage->len;
	reading->n_buffers = machine->file->buffers->len;
	dat_merge_free(merge);
	machine_free(machine);
	return true;
}

static void reading_clear(struct reading *reading)
{
	for (int lane = 0; lane < N_LANES; lane++)
		g_array_unref(reading->lanes[lane]);
	g_clear_pointer(&reading->losses, g_array_unref);
	g_array_unref(reading->edges);
}

/* A file that has lost its count of CPUs has one loss for all the later ones. */
static bool is_in_loss(const struct reading *reading, int cpu, int64_t ts)
{
	array_for_each(const struct dat_loss, loss, reading->losses)
		if (loss->from <= ts && ts <= loss->until &&
		    (loss->cpu == cpu || loss->from == INT64_MIN))
			return true;
	return false;
}

/* Returns how many of the lane's events are missing. */
static size_t lane_check(const struct reading *got, const struct reading *whole, int lane,
			 uint64_t place)
{
	const GArray *own = got->lanes[lane];
	const bool has_buffer = lane < N_CPUS || got->n_buffers > 1;
	guint n_matched = 0;

	array_for_each(const struct seen, seen, whole->lanes[lane]) {
		if (n_matched < own->len &&
		    g_array_index(own, struct seen, n_matched).ts == seen->ts)
			n_matched++;
		else if (!got->is_damaged ||
			 (has_buffer && !is_in_loss(got, lane % N_CPUS, seen->ts)))
			fail_msg("at %zu: lane %d has silently lost an event", (size_t)place, lane);
	}
	if (n_matched != own->len)
		fail_msg("at %zu: lane %d has an event that the file never held", (size_t)place,
			 lane);
	return whole->lanes[lane]->len - n_matched;
}

static bool is_near_edge(const struct reading *whole, uint64_t place, uint64_t size)
{
	array_for_each(const uint64_t, edge, whole->edges)
		if (place + NEAR > *edge && place < *edge + NEAR)
			return true;
	return place < NEAR || place + TAIL_SIZE > size;
}

static void cuts_check(int fd, const struct reading *whole, GBytes *content)
{
	const uint64_t size = g_bytes_get_size(content);
	const uint64_t stride = g_getenv("VMSHARK_THOROUGH") ? 1 : STRIDE;

	for (uint64_t cut = size; cut--;) {
		struct reading got;

		if (cut % stride && !is_near_edge(whole, cut, size))
			continue;
		assert_int_equal(ftruncate(fd, cut), 0);

		const bool opened = reading_make(&got, fd);

		for (int lane = 0; lane < N_LANES; lane++) {
			guint n_before = 0;

			array_for_each(const struct seen, seen, whole->lanes[lane])
				n_before += seen->end <= cut;
			if (got.lanes[lane]->len != n_before)
				fail_msg("cut at %zu: lane %d has %u events, not %u", (size_t)cut,
					 lane, got.lanes[lane]->len, n_before);
			if (opened)
				lane_check(&got, whole, lane, cut);
		}
		reading_clear(&got);
	}
}

static void flips_check(int fd, const struct reading *whole, const uint8_t *bytes, size_t from,
			size_t until)
{
	for (size_t place = from; place < until; place++) {
		const uint8_t flipped = bytes[place] ^ FLIPPED_BITS;
		struct reading got;
		int n_touched = 0;

		assert_int_equal(pwrite(fd, &flipped, 1, place), 1);
		if (!reading_make(&got, fd))
			fail_msg("at %zu: the file is refused", place);
		for (int lane = 0; lane < N_LANES && !got.has_other_cpus; lane++)
			n_touched += lane_check(&got, whole, lane, place) > 0;
		assert_true(got.is_damaged || !got.has_other_cpus);
		if (n_touched > (got.n_buffers < whole->n_buffers ? N_CPUS : 1))
			fail_msg("at %zu: %d lanes have lost events", place, n_touched);
		assert_int_equal(pwrite(fd, bytes + place, 1, place), 1);
		reading_clear(&got);
	}
}

/* Version 6 has its options and tables before the data, and version 7 after it. */
static void tables_check(int fd, const struct reading *whole, GBytes *content)
{
	const size_t size = g_bytes_get_size(content);
	const uint8_t *bytes = g_bytes_get_data(content, NULL);
	const uint8_t *table = memmem(bytes, size, "flyrecord", sizeof("flyrecord"));
	const size_t end =
		table ? table - bytes + sizeof("flyrecord") + N_CPUS * 2 * sizeof(uint64_t) : size;

	flips_check(fd, whole, bytes, end - TAIL_SIZE, end);
	/* A chunk's header with the count before it, and the start of its data. */
	array_for_each(const uint64_t, edge, whole->edges)
		if (*edge % PAGE_SIZE == CHUNK_LEAD)
			flips_check(fd, whole, bytes, *edge - CHUNK_LEAD, *edge + 2);
		else if (*edge % PAGE_SIZE)
			flips_check(fd, whole, bytes, *edge - 2 * sizeof(uint32_t), *edge + 2);
}

static void with_each_shape(void (*check)(int fd, const struct reading *whole, GBytes *content))
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autofree char *options = g_strdup_printf(
			"--host-cpus=%d --guests=1 --vcpus=3 --events=%d %s", N_CPUS,
			strstr(shapes[i], "compression") ? 6000 : 500, shapes[i]);
		struct generated generated = generated_open(options);
		g_autoptr(GMappedFile) mapped =
			g_mapped_file_new(generated.session->reference->file->path, FALSE, NULL);
		g_autoptr(GBytes) content = g_mapped_file_get_bytes(mapped);
		struct reading whole;
		struct error err;
		const int fd = memory_file_create(g_bytes_get_data(content, NULL),
						  g_bytes_get_size(content), 0, &err);

		print_message("%s\n", shapes[i]);
		assert_true(reading_make(&whole, fd));
		assert_false(whole.is_damaged);
		for (int lane = 0; lane < N_CPUS; lane++)
			assert_true(whole.lanes[lane]->len > 0);
		check(fd, &whole, content);
		close(fd);
		reading_clear(&whole);
		generated_close(&generated);
	}
}

TEST(a_cut_costs_only_what_follows_it)
{
	with_each_shape(cuts_check);
}

TEST(a_corrupt_byte_in_the_tables_loses_nothing_silently)
{
	with_each_shape(tables_check);
}

TEST(a_file_that_changes_while_open_gives_errors)
{
	for (int change = 0; change < 3; change++) {
		struct generated generated = generated_open("--seconds=0.01 --guests=1");
		struct machine *host = generated.session->reference;
		const char *path = host->file->path;
		const struct timespec later[] = {{.tv_nsec = UTIME_OMIT},
						 {.tv_sec = host->file->modified.tv_sec + 1}};
		const int fd = open(path, O_WRONLY);
		const bool is_replaced = change == 2;
		struct error err;

		assert_false(dat_file_check_changed(host->file));
		if (is_replaced)
			assert_true(g_file_set_contents(path, "another", -1, NULL));
		else if (change) /* a write within one tick of the clock would leave the time */
			assert_true(write(fd, "another", strlen("another")) > 0 &&
				    !futimens(fd, later));
		else
			assert_int_equal(ftruncate(fd, host->file->size / 2), 0);
		close(fd);

		struct session *again = session_reopen(generated.session, &err);

		assert_int_equal(machine_has_events_in(host, INT64_MIN, INT64_MAX), is_replaced);
		assert_int_equal(again != NULL, is_replaced);
		assert_true(dat_file_check_changed(host->file));
		assert_int_equal(host->file->damage->len, 1);
		assert_non_null(strstr(host->file->damage->pdata[0], is_replaced ? "replaced"
								     : change	 ? "changed"
										 : "shrunk"));
		session_free(again);
		generated_close(&generated);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_costs_only_what_follows_it),
		cmocka_unit_test(a_corrupt_byte_in_the_tables_loses_nothing_silently),
		cmocka_unit_test(a_file_that_changes_while_open_gives_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
