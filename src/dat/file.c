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
#include "dat/block.h"
#include "dat/layout.h"

#define MAX_DAMAGE_NOTES 20
#define TEXT_SAMPLE_SIZE 256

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

int buffer_add(struct dat_file *file, const char *name, uint32_t page_size,
	       struct dat_buffer **added, struct error *err)
{
	struct dat_buffer *buffer;

	if (page_size < DAT_MIN_PAGE_SIZE || page_size > DAT_MAX_PAGE_SIZE)
		return error_set(err, -EBADMSG,
				 "a page size of %u is outside the limits of %d to %d", page_size,
				 DAT_MIN_PAGE_SIZE, DAT_MAX_PAGE_SIZE);
	if (page_size & (page_size - 1))
		return error_set(err, -EBADMSG, "a page size of %u is no power of two", page_size);
	if (!*name && file->buffers->len) {
		buffer = dat_file_buffer(file, 0);
		g_array_set_size(buffer->cpus, 0);
	} else if (file->buffers->len == DAT_MAX_BUFFERS) {
		return error_set(err, -E2BIG, BUFFER_LIMIT_ERROR, DAT_MAX_BUFFERS);
	} else {
		buffer = g_new0(struct dat_buffer, 1);
		buffer->name = g_strdup(name);
		buffer->cpus = g_array_new(FALSE, FALSE, sizeof(struct dat_cpu));
		g_ptr_array_add(file->buffers, buffer);
	}
	buffer->page_size = page_size;
	*added = buffer;
	return 0;
}

int buffer_add_cpu(struct dat_file *file, struct dat_buffer *buffer, struct dat_cpu cpu,
		   struct error *err)
{
	if (file->n_extents++ == DAT_MAX_EXTENTS)
		return error_set(err, -E2BIG,
				 "the buffers together list more CPUs than the limit of %d",
				 DAT_MAX_EXTENTS);
	g_array_append_val(buffer->cpus, cpu);
	return 0;
}

static bool is_long_size(int64_t size)
{
	return size == sizeof(uint32_t) || size == sizeof(uint64_t);
}

/* The header gives the recorder's long, but pages use the kernel's: the size of `commit`. */
static int page_header_parse(struct dat_file *file, struct error *err)
{
	static const char tag[] = "header_page";
	const uint64_t offset = file->sections[DAT_SECTION_HEADERS].offset;
	g_autoptr(GBytes) content =
		dat_file_extent(file, &file->sections[DAT_SECTION_HEADERS], err);

	if (!content)
		return -EBADMSG;

	struct cursor in = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
				       file->big_endian);
	const bool tagged = cursor_expect(&in, tag, sizeof(tag));
	const struct cursor description = cursor_take(&in, cursor_u64(&in));

	if (!tagged || in.overran)
		return error_set(err, -EBADMSG,
				 "the description of a page at offset %" PRIu64 " is missing",
				 offset);
	if (!cursor_left(&description))
		return error_set(
			err, -ENOTSUP,
			"the ring buffer format of Linux 2.6.29 and older is not supported");

	g_autofree char *text = cursor_dup_text(&description);
	const char *commit = strstr(text, "commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;
	const int64_t long_size = size ? g_ascii_strtoll(size + strlen("size:"), NULL, 10) : 0;

	if (!is_long_size(long_size))
		return error_set(err, -EBADMSG,
				 "the description of a page at offset %" PRIu64
				 " has no usable length field",
				 offset);
	file->long_size = (int)long_size;
	return 0;
}

/* Without the description, the recorder's long is the best guess. */
static int long_size_find(struct dat_file *file, struct error *err)
{
	const int status = page_header_parse(file, err);

	if (status != -EBADMSG || !is_long_size(file->long_size))
		return status;
	dat_file_damage(file, "%s", err->text);
	return 0;
}

static bool is_text(const struct dat_file *file)
{
	char start[TEXT_SAMPLE_SIZE];
	const size_t size = dat_file_holds(file, 0, sizeof(start));
	struct error err;

	if (dat_file_read(file, 0, start, size, &err))
		return false;
	for (size_t i = 0; i < size; i++)
		if (g_ascii_iscntrl(start[i]) && !g_ascii_isspace(start[i]))
			return false;
	return true;
}

static int header_parse(struct dat_file *file, struct window *in, struct error *err)
{
	const struct cursor magic = window_take(in, MIN(DAT_MAGIC_SIZE, file->size));
	struct dat_buffer *top;

	if (!file->size)
		return error_set(err, -ENODATA, "the file is empty");
	if (cursor_starts_with(&magic, "PERFILE") || cursor_starts_with(&magic, "2ELIFREP"))
		return error_set(err, -EBADMSG,
				 "this is a perf.data file, not a trace-cmd recording");
	if (memcmp(magic.at, DAT_MAGIC, cursor_left(&magic)) != 0)
		return error_set(err, -EBADMSG, "%snot a trace-cmd recording",
				 is_text(file) ? "this is text, " : "");

	const char *version = window_string(in);

	if (!in->overran && strcmp(version, "6") != 0 && strcmp(version, "7") != 0)
		return error_set(err, -ENOTSUP,
				 "trace.dat version %s is not supported, only 6 and 7 are",
				 version);
	file->version = *version - '0';
	file->big_endian = window_uint(in, 1);
	file->long_size = (int)window_uint(in, 1);
	file->page_size = window_uint(in, sizeof(uint32_t));
	if (in->overran)
		return error_set(err, -EBADMSG, HEADER_CUT_SHORT_ERROR, file->size);
	if (buffer_add(file, "", file->page_size, &top, err))
		return -EBADMSG;

	const int status = (file->version == 6 ? layout6_parse : layout7_parse)(file, in, err);

	return status ? status : long_size_find(file, err);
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

static int check_for_events(struct dat_file *file, struct error *err)
{
	if (dat_file_has_pages(file) || !file->damage->len)
		return 0;
	return error_set(err, -EBADMSG, "no events can be read: %s",
			 (char *)file->damage->pdata[0] + strlen(file->path) + strlen(": "));
}

static int load(struct dat_file *file, const char *path, struct error *err)
{
	struct stat status;
	char first;

	/* Without O_NONBLOCK, a FIFO would hang the open. */
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &status))
		return error_set(err, -EIO, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(err, -EIO, "not a regular file");
	file->size = status.st_size;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->modified = status.st_mtim;
	if (file->size && dat_file_read(file, 0, &first, sizeof(first), err))
		return -EIO;

	struct window in = window_at(file, 0);
	int result = header_parse(file, &in, err);

	window_clear(&in);
	if (!result) {
		extents_settle(file);
		complete(file);
		result = check_for_events(file, err);
	}
	return dat_file_check_unwritten(file, err) ? -ESTALE : result;
}

static struct dat_file *open_as(const char *path, const char *name, struct error *err)
{
	struct dat_file *file = g_new0(struct dat_file, 1);

	file->path = g_strdup(name);
	file->buffers = g_ptr_array_new_with_free_func(buffer_free);
	file->guests = g_array_new(FALSE, FALSE, sizeof(struct dat_guest));
	file->guest_places = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	file->option_lists = g_array_new(FALSE, FALSE, sizeof(struct dat_extent));
	file->damage = g_ptr_array_new_with_free_func(g_free);
	pthread_mutex_init(&file->damage_lock, NULL);
	if (!load(file, path, err))
		return file;
	error_prefix(err, name);
	dat_file_close(file);
	return NULL;
}

struct dat_file *dat_file_open(const char *path, struct error *err)
{
	return open_as(path, path, err);
}

struct dat_file *dat_file_reopen(const struct dat_file *file, struct error *err)
{
	g_autofree char *path = descriptor_path(file->fd);
	struct dat_file *copy = open_as(path, file->path, err);

	if (!dat_file_check_unwritten(file, err))
		return copy;
	error_prefix(err, file->path);
	dat_file_close(copy);
	return NULL;
}

bool dat_file_check_changed(struct dat_file *file)
{
	struct error err;
	struct stat named;

	if (dat_file_check_unwritten(file, &err))
		dat_file_damage(file, "%s", err.text);
	else if (!stat(file->path, &named) &&
		 (named.st_dev != file->device || named.st_ino != file->inode))
		dat_file_damage(file, "the file has been replaced since it was opened; "
				      "open it again to see the new one");
	else
		return false;
	return true;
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
	g_hash_table_unref(file->guest_places);
	g_array_unref(file->option_lists);
	g_ptr_array_unref(file->buffers);
	g_ptr_array_unref(file->damage);
	pthread_mutex_destroy(&file->damage_lock);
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

	pthread_mutex_lock(&file->damage_lock);
	if (file->damage->len <= MAX_DAMAGE_NOTES &&
	    !g_ptr_array_find_with_equal_func(file->damage, note, g_str_equal, NULL))
		g_ptr_array_add(file->damage,
				file->damage->len < MAX_DAMAGE_NOTES
					? g_strdup(note)
					: g_strdup_printf("%s: more is damaged", file->path));
	pthread_mutex_unlock(&file->damage_lock);
}

const struct dat_guest *dat_file_guest(const struct dat_file *file, uint64_t trace_id)
{
	void *place;

	if (!trace_id || !g_hash_table_lookup_extended(file->guest_places, &trace_id, NULL, &place))
		return NULL;
	return &g_array_index(file->guests, struct dat_guest, GPOINTER_TO_UINT(place));
}

const char *dat_compression_name(enum dat_compression compression)
{
	static const char *const names[] = {"none", "zlib", "zstd"};

	return names[compression];
}
