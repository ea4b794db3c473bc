// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening a file: the part of the header that all versions share. */
#include "dat/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "dat/layout.h"

#define MAX_DAMAGE_NOTES 20

bool dat_file_sniff(const char *path)
{
	return file_starts_with(path, DAT_MAGIC, DAT_MAGIC_SIZE);
}

static void buffer_free(void *data)
{
	struct dat_buffer *buffer = data;

	array_for_each(struct dat_cpu, cpu, buffer->cpus)
		g_clear_pointer(&cpu->blocks, g_array_unref);
	g_array_unref(buffer->cpus);
	g_free(buffer->name);
	g_free(buffer->clock);
	g_free(buffer);
}

struct dat_buffer *buffer_add(struct dat_file *file, const char *name, uint32_t page_size,
			      struct error *err)
{
	struct dat_buffer *buffer;

	if (page_size < DAT_MIN_PAGE_SIZE || page_size > DAT_MAX_PAGE_SIZE) {
		error_describe(err, "a page size of %u is outside %d to %d", page_size,
			       DAT_MIN_PAGE_SIZE, DAT_MAX_PAGE_SIZE);
		return NULL;
	}
	if (file->buffers->len == DAT_MAX_BUFFERS) {
		error_describe(err, "more than %d buffers", DAT_MAX_BUFFERS);
		return NULL;
	}
	if (!*name && file->buffers->len) {
		buffer = dat_file_buffer(file, 0);
		g_array_set_size(buffer->cpus, 0);
	} else {
		buffer = g_new0(struct dat_buffer, 1);
		buffer->name = g_strdup(name);
		buffer->cpus = g_array_new(FALSE, FALSE, sizeof(struct dat_cpu));
		g_ptr_array_add(file->buffers, buffer);
	}
	buffer->page_size = page_size;
	return buffer;
}

int buffer_add_cpu(struct dat_buffer *buffer, uint32_t id, struct dat_extent data,
		   struct error *err)
{
	const struct dat_cpu cpu = {.id = (int)id, .data = data};
	guint place = buffer->cpus->len;

	if (id >= DAT_MAX_CPUS)
		return error_set(err, -E2BIG, "CPU %u is beyond the limit of %d CPUs", id,
				 DAT_MAX_CPUS);
	while (place && g_array_index(buffer->cpus, struct dat_cpu, place - 1).id >= cpu.id)
		if (g_array_index(buffer->cpus, struct dat_cpu, --place).id == cpu.id)
			return error_set(err, -EBADMSG, "a buffer lists CPU %u twice", id);
	if (data.size)
		g_array_insert_val(buffer->cpus, place, cpu);
	return 0;
}

/* The header gives the recorder's long, but pages use the kernel's: the size of `commit`. */
static int page_header_parse(struct dat_file *file, struct error *err)
{
	static const char tag[] = "header_page";
	g_autoptr(GBytes) content =
		dat_file_extent(file, &file->sections[DAT_SECTION_HEADERS], err);

	if (!content)
		return -EBADMSG;

	struct cursor in = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
				       file->big_endian);
	const bool tagged = cursor_expect(&in, tag, sizeof(tag));
	const struct cursor description = cursor_take(&in, cursor_u64(&in));

	if (!tagged || in.overran)
		return error_set(err, -EBADMSG, "the description of a page is missing");
	if (!cursor_left(&description))
		return error_set(
			err, -ENOTSUP,
			"the ring buffer format of Linux 2.6.29 and older is not supported");

	g_autofree char *text = cursor_dup_text(&description);
	const char *commit = strstr(text, "commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;
	const int64_t long_size = size ? g_ascii_strtoll(size + strlen("size:"), NULL, 10) : 0;

	if (long_size != sizeof(uint32_t) && long_size != sizeof(uint64_t))
		return error_set(err, -EBADMSG,
				 "the description of a page has no usable length field");
	file->long_size = (int)long_size;
	return 0;
}

static int header_parse(struct dat_file *file, struct window *in, struct error *err)
{
	struct cursor magic = window_take(in, DAT_MAGIC_SIZE);

	if (!file->size)
		return error_set(err, -ENODATA, "the file is empty");
	if (cursor_left(&magic) && !memcmp(magic.at, "PERFILE", strlen("PERFILE")))
		return error_set(err, -EBADMSG,
				 "this is a perf.data file, not a trace-cmd recording");
	if (!cursor_expect(&magic, DAT_MAGIC, DAT_MAGIC_SIZE))
		return error_set(err, -EBADMSG, "not a trace-cmd recording");

	const char *version = window_string(in);

	if (!in->overran && strcmp(version, "6") != 0 && strcmp(version, "7") != 0)
		return error_set(err, -ENOTSUP,
				 "trace.dat version %s is not supported, only 6 and 7 are",
				 version);
	file->version = *version - '0';
	file->big_endian = window_uint(in, 1);
	window_skip(in, 1);
	file->page_size = window_uint(in, sizeof(uint32_t));
	if (in->overran)
		return error_set(err, -EBADMSG, "the header is cut short");
	if (!buffer_add(file, "", file->page_size, err))
		return -EBADMSG;

	const int status = (file->version == 6 ? layout6_parse : layout7_parse)(file, in, err);

	return status ? status : page_header_parse(file, err);
}

/* Fills in what the options leave out, now that all of them are known. */
static void complete(struct dat_file *file)
{
	const struct dat_buffer *top = dat_file_buffer(file, 0);

	if (top->clock || !file->clock) {
		g_free(file->clock);
		file->clock = g_strdup(top->clock ? top->clock : "local");
	}
	file->n_cpus = MAX(file->n_cpus, 1);
	ptr_array_for_each(struct dat_buffer, buffer, file->buffers) {
		if (!buffer->clock)
			buffer->clock = g_strdup(file->clock);
		array_for_each(struct dat_cpu, cpu, buffer->cpus)
			file->n_cpus = MAX(file->n_cpus, cpu->id + 1);
	}
}

static int load(struct dat_file *file, struct error *err)
{
	struct stat status;

	/* Without O_NONBLOCK, a FIFO would hang the open. */
	file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &status))
		return error_set(err, -EIO, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(err, -EIO, "not a regular file");
	file->size = status.st_size;
	file->device = status.st_dev;
	file->inode = status.st_ino;

	struct window in = window_at(file, 0);
	const int result = header_parse(file, &in, err);

	window_clear(&in);
	if (!result)
		complete(file);
	return result;
}

struct dat_file *dat_file_open(const char *path, struct error *err)
{
	struct dat_file *file = g_new0(struct dat_file, 1);

	file->path = g_strdup(path);
	file->buffers = g_ptr_array_new_with_free_func(buffer_free);
	file->guests = g_array_new(FALSE, FALSE, sizeof(struct dat_guest));
	file->option_lists = g_array_new(FALSE, FALSE, sizeof(struct dat_extent));
	file->damage = g_ptr_array_new_with_free_func(g_free);
	g_mutex_init(&file->damage_lock);
	if (!load(file, err))
		return file;
	error_prefix(err, path);
	dat_file_close(file);
	return NULL;
}

void dat_file_close(struct dat_file *file)
{
	if (!file)
		return;
	if (file->fd >= 0)
		close(file->fd);
	array_for_each(struct dat_guest, guest, file->guests) {
		g_free(guest->name);
		g_free(guest->host_tids);
	}
	g_array_unref(file->guests);
	g_array_unref(file->option_lists);
	g_ptr_array_unref(file->buffers);
	g_ptr_array_unref(file->damage);
	g_mutex_clear(&file->damage_lock);
	clock_shift_clear(&file->time_shift.shift);
	g_free(file->uname);
	g_free(file->recorder);
	g_free(file->clock);
	g_free(file->path);
	g_free(file);
}

void dat_file_damage(struct dat_file *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *cause = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *note = g_strdup_printf("%s: %s", file->path, cause);

	g_mutex_lock(&file->damage_lock);
	if (file->damage->len <= MAX_DAMAGE_NOTES &&
	    !g_ptr_array_find_with_equal_func(file->damage, note, g_str_equal, NULL))
		g_ptr_array_add(file->damage,
				file->damage->len < MAX_DAMAGE_NOTES
					? g_strdup(note)
					: g_strdup_printf("%s: more is damaged", file->path));
	g_mutex_unlock(&file->damage_lock);
}

const struct dat_guest *dat_file_guest(const struct dat_file *file, uint64_t trace_id)
{
	array_for_each(const struct dat_guest, guest, file->guests)
		if (trace_id && guest->trace_id == trace_id)
			return guest;
	return NULL;
}

const char *dat_compression_name(enum dat_compression compression)
{
	static const char *const names[] = {"none", "zlib", "zstd"};

	return names[compression];
}
