// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading and unpacking a file's bytes. */
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/huge_pages.h"
#include "dat/cursor.h"
#include "dat/file.h"

#define PACKED_HEADER_SIZE 8
#define SEARCH_STEP 4096
/* A section up to this size may unpack from any number of bytes. */
#define SMALL_SECTION_SIZE 65536

static const char *const section_names[DAT_N_SECTIONS] = {
	"page header", "ftrace formats", "event formats",
	"kallsyms",    "printk formats", "task names",
};

static int check_range(const struct dat_file *file, uint64_t offset, uint64_t size,
		       struct error *err)
{
	if (offset > file->size || size > file->size - offset)
		return error_set(err, -EBADMSG,
				 "%" PRIu64 " bytes at offset %" PRIu64
				 " lie beyond the end of the file, which is cut short",
				 size, offset);
	return 0;
}

int dat_file_check_unwritten(const struct dat_file *file, struct error *err)
{
	struct stat now;

	if (fstat(file->fd, &now))
		return error_set(err, -ESTALE, "%s", g_strerror(errno));
	if ((uint64_t)now.st_size < file->size)
		return error_set(err, -ESTALE,
				 "the file has shrunk since it was opened; open it again");
	if ((uint64_t)now.st_size > file->size || now.st_mtim.tv_sec != file->modified.tv_sec ||
	    now.st_mtim.tv_nsec != file->modified.tv_nsec)
		return error_set(err, -ESTALE,
				 "the file has changed since it was opened; open it again");
	return 0;
}

int dat_file_read(const struct dat_file *file, uint64_t offset, void *bytes, size_t size,
		  struct error *err)
{
	if (check_range(file, offset, size, err))
		return -EBADMSG;
	for (size_t done = 0; done < size;) {
		const ssize_t got = TEMP_FAILURE_RETRY(
			pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done)));

		if (!got && dat_file_check_unwritten(file, err))
			return -ESTALE;
		if (got <= 0)
			return error_set(err, -EIO, "cannot read at offset %" PRIu64 ": %s",
					 offset + done, g_strerror(got ? errno : ENODATA));
		done += got;
	}
	/* Afterwards, as a writer sets the time before it touches the content. */
	return dat_file_check_unwritten(file, err);
}

uint64_t dat_file_search(const struct dat_file *file, uint64_t from, uint64_t until, size_t width,
			 bool (*matches)(const uint8_t *bytes, const void *context),
			 const void *context)
{
	const uint64_t end = MIN(until, file->size);
	uint8_t bytes[SEARCH_STEP];
	struct error err;

	while (from < end && end - from >= width) {
		const size_t size = MIN(sizeof(bytes), end - from);
		const int status = dat_file_read(file, from, bytes, size, &err);

		if (status == -ESTALE)
			break;
		for (size_t at = 0; !status && at + width <= size; at++)
			if (matches(bytes + at, context))
				return from + at;
		from += size - width + 1;
	}
	return until;
}

static void zstd_context_free(void *context)
{
	ZSTD_freeDCtx(context);
}

static void inflater_free(void *inflater)
{
	libdeflate_free_decompressor(inflater);
}

/* These return NULL on success, else the cause. */
static const char *zstd_unpack(const void *packed, size_t packed_size, void *bytes, size_t *size)
{
	static GPrivate context = G_PRIVATE_INIT(zstd_context_free);

	/* trace-cmd writes one frame. zstd would also take several, and those of its old formats.
	 */
	if (packed_size < sizeof(uint32_t) ||
	    load_uint(packed, sizeof(uint32_t), false) != ZSTD_MAGICNUMBER)
		return "it is corrupt";
	if (ZSTD_findFrameCompressedSize(packed, packed_size) < packed_size)
		return "it ends before its header says";
	if (!g_private_get(&context))
		g_private_set(&context, ZSTD_createDCtx());
	if (!g_private_get(&context))
		return g_strerror(ENOMEM);
	*size = ZSTD_decompressDCtx(g_private_get(&context), bytes, *size, packed, packed_size);
	return ZSTD_isError(*size) ? ZSTD_getErrorName(*size) : NULL;
}

static const char *zlib_unpack(const void *packed, size_t packed_size, void *bytes, size_t *size)
{
	static GPrivate inflater = G_PRIVATE_INIT(inflater_free);
	size_t used;

	if (!g_private_get(&inflater))
		g_private_set(&inflater, libdeflate_alloc_decompressor());
	if (!g_private_get(&inflater))
		return g_strerror(ENOMEM);

	const enum libdeflate_result result = libdeflate_zlib_decompress_ex(
		g_private_get(&inflater), packed, packed_size, bytes, *size, &used, size);

	if (result == LIBDEFLATE_SUCCESS)
		return used == packed_size ? NULL : "it ends before its header says";
	return result == LIBDEFLATE_BAD_DATA ? "it is corrupt"
					     : "it is longer than its header says";
}

static const char *unpack(enum dat_compression compression, const void *packed, size_t packed_size,
			  void *bytes, size_t *size)
{
	if (compression == DAT_COMPRESSION_NONE)
		return "the file names no compressor";
	return (compression == DAT_COMPRESSION_ZSTD ? zstd_unpack : zlib_unpack)(
		packed, packed_size, bytes, size);
}

int dat_file_unpack(const struct dat_file *file, uint64_t offset, size_t packed_size, void *bytes,
		    size_t size, struct error *err)
{
	if (check_range(file, offset, packed_size, err))
		return -EBADMSG;

	g_autofree void *packed = g_malloc(packed_size);
	const int status = dat_file_read(file, offset, packed, packed_size, err);
	size_t unpacked = size;

	if (status)
		return status;

	const char *cause = unpack(file->compression, packed, packed_size, bytes, &unpacked);

	if (cause || unpacked != size)
		return error_set(err, -EBADMSG, "cannot unpack the data at offset %" PRIu64 ": %s",
				 offset, cause ? cause : "it is shorter than its header says");
	return 0;
}

GBytes *dat_file_extent(const struct dat_file *file, const struct dat_extent *extent,
			struct error *err)
{
	uint64_t packed_size = 0, size = extent->size;

	if (check_range(file, extent->offset, extent->size, err))
		return NULL;
	if (extent->compressed) {
		uint8_t header[PACKED_HEADER_SIZE];
		struct cursor in = cursor_over(header, sizeof(header), file->big_endian);

		if (dat_file_read(file, extent->offset, header, sizeof(header), err))
			return NULL;
		packed_size = cursor_u32(&in);
		size = cursor_u32(&in);
	}

	const uint64_t stored = extent->compressed ? MIN(packed_size, extent->size) : size;
	const uint64_t most =
		MIN(SMALL_SECTION_SIZE + stored * DAT_MAX_EXPANSION, DAT_MAX_SECTION_SIZE);

	if (MAX(size, packed_size) > most) {
		error_describe(err,
			       "the section at offset %" PRIu64 " claims %" PRIu64
			       " bytes; the limit for it is %" PRIu64,
			       extent->offset, MAX(size, packed_size), most);
		return NULL;
	}

	char *bytes = huge_new(char, size + 1);
	GBytes *content = g_bytes_new_take(bytes, size);

	bytes[size] = '\0';
	if (extent->compressed ? dat_file_unpack(file, extent->offset + PACKED_HEADER_SIZE,
						 packed_size, bytes, size, err)
			       : dat_file_read(file, extent->offset, bytes, size, err))
		g_clear_pointer(&content, g_bytes_unref);
	return content;
}

GBytes *dat_file_section(struct dat_file *file, enum dat_section section)
{
	struct error err;
	GBytes *content = dat_file_extent(file, &file->sections[section], &err);

	if (content)
		return content;
	dat_file_damage(file, "%s: %s", section_names[section], err.text);
	return g_bytes_new_static("", 0);
}

char *dat_file_section_text(struct dat_file *file, enum dat_section section)
{
	g_autoptr(GBytes) content = dat_file_section(file, section);
	struct cursor in = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
				       file->big_endian);
	const uint64_t length = section == DAT_SECTION_CMDLINES ? cursor_u64(&in) : cursor_u32(&in);
	const struct cursor text = cursor_take(&in, length);

	if (in.overran && g_bytes_get_size(content))
		dat_file_damage(file, "%s: the text at offset %" PRIu64 " is cut short",
				section_names[section], file->sections[section].offset);
	return cursor_dup_text(&text);
}
