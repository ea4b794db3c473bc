// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stand_in.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "dat/writer.h"

/* `empty_size` is that of the count or length which says that a missing section is empty. */
static void put_section(struct dat_writer *out, struct dat_file *file, enum dat_section section,
			size_t empty_size)
{
	g_autoptr(GBytes) content = dat_file_section(file, section);

	if (g_bytes_get_size(content))
		dat_put(out, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	else
		dat_put_uint(out, 0, empty_size);
}

/* KVM Combo takes its map of vCPUs from these. */
static void put_peer_options(struct dat_writer *out, const struct dat_file *file)
{
	dat_put_trace_id(out, file->trace_id);
	array_for_each(const struct dat_guest, guest, file->guests)
		dat_put_guest(out, guest);
}

/* A version 6 file, in the byte order of the one that it stands for. */
static void put_header(struct dat_writer *out, struct dat_file *file, bool is_top)
{
	dat_put_string(out, DAT_MAGIC "6");
	dat_put_uint(out, file->big_endian, 1);
	dat_put_uint(out, file->long_size, 1);
	dat_put_uint(out, file->page_size, sizeof(uint32_t));
	put_section(out, file, DAT_SECTION_HEADERS, sizeof(uint64_t));
	put_section(out, file, DAT_SECTION_FTRACE_FORMATS, sizeof(uint32_t));
	put_section(out, file, DAT_SECTION_EVENT_FORMATS, sizeof(uint32_t));
	dat_put_uint(out, 0, sizeof(uint32_t)); /* symbols come from a resolver, when needed */
	dat_put_uint(out, 0, sizeof(uint32_t)); /* printk formats: we do the printing */
	dat_put_uint(out, 0, sizeof(uint64_t)); /* task names are registered after loading */
	dat_put_uint(out, file->n_cpus, sizeof(uint32_t));
	dat_put_string(out, "options  ");
	if (is_top)
		put_peer_options(out, file);
	dat_put_uint(out, DAT_OPTION_DONE, sizeof(uint16_t));
	dat_put_string(out, "flyrecord");
	for (int i = 0; i < 2 * file->n_cpus; i++)
		dat_put_uint(out, 0, sizeof(uint64_t));
}

static void replace(char **field, char *value)
{
	free(*field);
	*field = value;
}

int stand_in_open(struct kshark_data_stream *ks, struct machine *machine, guint buffer,
		  struct error *err)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct dat_writer out = {.bytes = bytes, .big_endian = machine->file->big_endian};

	put_header(&out, machine->file, !buffer);

	const int fd = memory_file_create(bytes->data, bytes->len, MFD_CLOEXEC, err);

	if (fd < 0)
		return fd;
	replace(&ks->file, descriptor_path(fd));
	replace(&ks->name, NULL);
	dat_formats_lock();

	const int status = kshark_tep_init_input(ks);

	dat_formats_unlock();
	close(fd);
	replace(&ks->file, strdup(machine->file->path));
	if (status)
		return error_set(err, -EBADMSG, "%s: libtracecmd cannot read its event formats",
				 machine->file->path);
	if (buffer)
		replace(&ks->name, strdup(dat_file_buffer(machine->file, buffer)->name));
	kshark_set_data_format(ks->data_format, TEP_DATA_FORMAT_IDENTIFIER);
	tep_set_function_resolver(kshark_get_tep(ks), dat_formats_resolve,
				  machine_formats(machine));
	return 0;
}
