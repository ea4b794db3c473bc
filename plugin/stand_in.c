// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stand_in.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "dat/writer.h"

static void put_text(struct dat_writer *out, const void *text, size_t size)
{
	dat_put_uint(out, size, sizeof(uint64_t));
	dat_put(out, text, size);
}

/* Made anew, as nothing that the file says may reach libtracecmd unchecked. */
static void put_page_description(struct dat_writer *out, const struct dat_file *file)
{
	const uint32_t start = sizeof(uint64_t) + file->long_size;
	g_autofree char *text =
		g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				"\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
				"\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:1;\n",
				file->long_size, start, file->page_size - start);

	dat_put_string(out, "header_page");
	put_text(out, text, strlen(text));
	dat_put_string(out, "header_event");
	put_text(out, "\n", strlen("\n"));
}

/* Each as a system of its own, the tracer's too. */
static void put_formats(struct dat_writer *out, const struct dat_formats *formats)
{
	g_autoptr(GArray) texts = dat_formats_checked_texts(formats);

	dat_put_uint(out, 0, sizeof(uint32_t));
	dat_put_uint(out, texts->len, sizeof(uint32_t));
	array_for_each(const struct format_text, format, texts) {
		dat_put_string(out, format->system);
		dat_put_uint(out, 1, sizeof(uint32_t));
		put_text(out, format->text.at, cursor_left(&format->text));
	}
}

/* KVM Combo takes its map of vCPUs from these. */
static void put_peer_options(struct dat_writer *out, const struct dat_file *file)
{
	dat_put_trace_id(out, file->trace_id);
	array_for_each(const struct dat_guest, guest, file->guests)
		dat_put_guest(out, guest);
}

/* A version 6 file, in the byte order of the one that it stands for. */
static void put_header(struct dat_writer *out, struct machine *machine, bool is_top)
{
	const struct dat_file *file = machine->file;

	dat_put_string(out, DAT_MAGIC "6");
	dat_put_uint(out, file->big_endian, 1);
	dat_put_uint(out, file->long_size, 1);
	dat_put_uint(out, file->page_size, sizeof(uint32_t));
	put_page_description(out, file);
	put_formats(out, machine_formats(machine));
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

	put_header(&out, machine, !buffer);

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
