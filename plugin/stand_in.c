// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stand_in.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"

/* A version 6 file, in the byte order of the one that it stands for. */
struct writer {
	GByteArray *bytes;
	struct dat_file *file;
};

static void put(struct writer *out, const void *bytes, size_t size)
{
	g_byte_array_append(out->bytes, bytes, size);
}

static void put_uint(struct writer *out, uint64_t value, size_t size)
{
	uint8_t stored[sizeof(value)];

	store_uint(stored, size, out->file->big_endian, value);
	put(out, stored, size);
}

static void put_string(struct writer *out, const char *string)
{
	put(out, string, strlen(string) + 1);
}

/* `empty_size` is that of the count or length which says that a missing section is empty. */
static void put_section(struct writer *out, enum dat_section section, size_t empty_size)
{
	g_autoptr(GBytes) content = dat_file_section(out->file, section);

	if (g_bytes_get_size(content))
		put(out, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	else
		put_uint(out, 0, empty_size);
}

static void put_option(struct writer *out, enum dat_option id, size_t size)
{
	put_uint(out, id, sizeof(uint16_t));
	put_uint(out, size, sizeof(uint32_t));
}

/* KVM Combo takes its map of vCPUs from these. */
static void put_peer_options(struct writer *out)
{
	put_option(out, DAT_OPTION_TRACEID, sizeof(uint64_t));
	put_uint(out, out->file->trace_id, sizeof(uint64_t));
	array_for_each(const struct dat_guest, guest, out->file->guests) {
		put_option(out, DAT_OPTION_GUEST,
			   strlen(guest->name) + 1 + sizeof(uint64_t) +
				   (1 + 2 * (size_t)guest->n_vcpus) * sizeof(uint32_t));
		put_string(out, guest->name);
		put_uint(out, guest->trace_id, sizeof(uint64_t));
		put_uint(out, guest->n_vcpus, sizeof(uint32_t));
		for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++) {
			put_uint(out, vcpu, sizeof(uint32_t));
			put_uint(out, guest->host_tids[vcpu], sizeof(uint32_t));
		}
	}
}

static void put_header(struct writer *out, bool is_top)
{
	const struct dat_file *file = out->file;

	put_string(out, DAT_MAGIC "6");
	put_uint(out, file->big_endian, 1);
	put_uint(out, file->long_size, 1);
	put_uint(out, file->page_size, sizeof(uint32_t));
	put_section(out, DAT_SECTION_HEADERS, sizeof(uint64_t));
	put_section(out, DAT_SECTION_FTRACE_FORMATS, sizeof(uint32_t));
	put_section(out, DAT_SECTION_EVENT_FORMATS, sizeof(uint32_t));
	put_uint(out, 0, sizeof(uint32_t)); /* symbols come from a resolver, when needed */
	put_uint(out, 0, sizeof(uint32_t)); /* printk formats: we do the printing */
	put_uint(out, 0, sizeof(uint64_t)); /* task names are registered after loading */
	put_uint(out, file->n_cpus, sizeof(uint32_t));
	put_string(out, "options  ");
	if (is_top)
		put_peer_options(out);
	put_uint(out, DAT_OPTION_DONE, sizeof(uint16_t));
	put_string(out, "flyrecord");
	for (int i = 0; i < 2 * file->n_cpus; i++)
		put_uint(out, 0, sizeof(uint64_t));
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
	struct writer out = {bytes, machine->file};

	put_header(&out, !buffer);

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
