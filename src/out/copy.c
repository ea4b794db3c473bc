// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/copy.h"

#include <inttypes.h>

#include "base/array.h"
#include "dat/cursor.h"
#include "dat/writer.h"

#define HASHED_SIZE 4096

static void hash_part(GChecksum *hash, const struct dat_file *file, uint64_t offset)
{
	const size_t size = MIN(HASHED_SIZE, file->size - MIN(offset, file->size));
	uint8_t bytes[HASHED_SIZE];
	struct error ignored; /* copying will report it */

	if (!dat_file_read(file, offset, bytes, size, &ignored))
		g_checksum_update(hash, bytes, (gssize)size);
}

/* Each CPU's data starts with a time, which tells recordings apart without reading them whole. */
uint64_t copy_trace_id(const struct dat_file *file)
{
	if (file->trace_id)
		return file->trace_id;

	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	gsize size = sizeof(digest);

	hash_part(hash, file, 0);
	hash_part(hash, file, file->size - MIN(file->size, HASHED_SIZE));
	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(const struct dat_cpu, cpu, buffer->cpus)
			hash_part(hash, file, cpu->data.offset);
	g_checksum_get_digest(hash, digest, &size);
	return load_uint(digest, sizeof(uint64_t), false) | 1;
}

static void put_guest(struct dat_writer *out, const struct copy *guest)
{
	const int n_vcpus = machine_n_vcpus(guest->machine);
	g_autofree int32_t *tids = g_new(int32_t, n_vcpus);

	for (int vcpu = 0; vcpu < n_vcpus; vcpu++)
		tids[vcpu] = machine_vcpu_thread(guest->machine, vcpu);
	dat_put_guest(out,
		      &(struct dat_guest){guest->machine->name, guest->trace_id, n_vcpus, tids});
}

/* Guests that are absent or not aligned stay listed as they were. */
static void edit_guests(const struct copy *host, const GArray *copies, struct dat_edit *edit,
			struct dat_writer *out)
{
	g_autoptr(GPtrArray) replaced = g_ptr_array_new();

	array_for_each(const struct copy, guest, copies)
		if (guest->host == host) {
			put_guest(out, guest);
			g_ptr_array_add(replaced, (void *)dat_file_guest(host->machine->file,
									 guest->trace_id));
		}
	if (!replaced->len)
		return;
	edit->dropped |= DAT_OPTION_BIT(DAT_OPTION_GUEST);
	array_for_each(const struct dat_guest, listing, host->machine->file->guests)
		if (!g_ptr_array_find(replaced, listing, NULL))
			dat_put_guest(out, listing);
}

static bool rates_differ(struct clock_scale a, struct clock_scale b)
{
	return a.mult != b.mult || a.shift != b.shift;
}

static void edit_rate(const struct copy *copy, struct dat_edit *edit, struct dat_writer *out,
		      struct dat_writer *stock_only)
{
	const struct dat_file *file = copy->machine->file;
	const struct clock_scale own = copy->retiming.own.scale, stock = copy->retiming.stock.scale;
	const struct clock_scale stored =
		file->tsc_mult ? (struct clock_scale){file->tsc_mult, file->tsc_shift, 1, 0}
			       : clock_map_identity.scale;

	if (rates_differ(own, stored)) {
		edit->dropped |= DAT_OPTION_BIT(DAT_OPTION_TSC2NSEC);
		if (rates_differ(own, clock_map_identity.scale))
			dat_put_tsc2nsec(out, own.mult, own.shift);
	}
	if (rates_differ(stock, own))
		dat_put_tsc2nsec(stock_only, stock.mult, stock.shift);
}

/* We move a guest by its hosts' DATE and OFFSET; stock readers need them in the guest's file. */
static void edit_offsets(const struct copy *copy, struct dat_edit *edit, struct dat_writer *out,
			 struct dat_writer *stock_only)
{
	const struct retiming *retiming = &copy->retiming;
	const struct copy *outermost = copy;

	while (outermost->host)
		outermost = outermost->host;

	/* A DATE fits only the clock that it was taken on. */
	const int64_t date =
		outermost->retiming.own.n_shifts ? 0 : outermost->machine->file->date_ns;
	const int64_t stored = clock_saturate(date + copy->machine->file->offset_ns);
	const int64_t added = copy->host ? 0 : retiming->own.scale.offset - stored;
	const int64_t missing = retiming->stock.scale.offset - added - stored;

	if (retiming->own.n_shifts)
		edit->dropped |= DAT_OPTION_BIT(DAT_OPTION_DATE);
	if (date && copy->host)
		dat_put_date(stock_only, date);
	if (added)
		dat_put_offset(out, added);
	if (missing)
		dat_put_offset(stock_only, missing);
}

static void edit_time_shift(const struct copy *copy, struct dat_edit *edit, struct dat_writer *out,
			    struct dat_writer *stock_only)
{
	const struct dat_file *file = copy->machine->file;
	const struct retiming *retiming = &copy->retiming;
	const uint64_t host_id = copy->host ? copy->host->trace_id : file->time_shift.host_id;

	edit->dropped |= DAT_OPTION_BIT(DAT_OPTION_TIME_SHIFT);
	if (retiming->own.n_shifts)
		dat_put_time_shift(out, host_id, &retiming->own_shift, file->n_cpus);
	/* The last one wins. */
	if (retiming->stock_shift.n_tables)
		dat_put_time_shift(stock_only, host_id, &retiming->stock_shift, file->n_cpus);
}

struct dat_edit copy_edit(const struct copy *copy, const GArray *copies)
{
	const struct dat_file *file = copy->machine->file;
	struct dat_edit edit = {.added = g_byte_array_new(), .drops_stock_only = copy->retimed};
	struct dat_writer out = {edit.added, file->big_endian, false};
	struct dat_writer stock_only = {edit.added, file->big_endian, true};

	/* One that is there may be in the old text form, which stock readers misread. */
	if (copy->retimed || !file->trace_id) {
		edit.dropped |= DAT_OPTION_BIT(DAT_OPTION_TRACEID);
		dat_put_trace_id(&out, copy->trace_id);
	}
	if (copy->retimed) {
		edit_guests(copy, copies, &edit, &out);
		edit_rate(copy, &edit, &out, &stock_only);
		edit_offsets(copy, &edit, &out, &stock_only);
		edit_time_shift(copy, &edit, &out, &stock_only);
	}
	return edit;
}

#define WARN(format, ...)                                                                          \
	g_ptr_array_add(warnings, g_strdup_printf("%s: " format, copy->path, __VA_ARGS__))
#define STOCK "trace-cmd and a stock KernelShark"

void copy_add_warnings(const struct copy *copy, GPtrArray *warnings)
{
	const struct machine *machine = copy->machine;
	const struct retiming *retiming = &copy->retiming;
	const char *unit = machine->in_ticks ? "ticks" : "ns";
	const uint64_t outside = alignment_check(&machine->alignment, false).outside;

	if (!copy->retimed)
		return;
	if (retiming->own_error > RETIMING_TOLERANCE)
		WARN("the format cannot hold its clock exactly; times are off by up to %" PRId64
		     " %s",
		     retiming->own_error, unit);
	if (retiming->stock_error == RETIMING_NONSENSE || machine->census.first_ts < 0)
		WARN("%s misread the times before 0 on the host's clock", STOCK);
	else if (retiming->stock_error > MAX(retiming->own_error, RETIMING_TOLERANCE))
		WARN("%s show times that are off by up to %" PRId64 " %s", STOCK,
		     retiming->stock_error, unit);
	for (guint i = 1; i < machine->file->buffers->len && retiming->own.n_shifts; i++)
		if (dat_file_buffer(machine->file, i)->cpus->len)
			WARN("%s do not align a guest's instances, so not buffer %s", STOCK,
			     dat_file_buffer(machine->file, i)->name);
	if (copy->host && outside)
		WARN("the host's events rule out %" PRIu64
		     " of the times written, so vmshark may move "
		     "them again unless given --clock recorded",
		     outside);
}
