// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/rewrite.h"

#include "base/array.h"
#include "dat/layout.h"
#include "dat/writer.h"

struct rewrite {
	const struct dat_file *file;
	const struct dat_edit *edit;
	const struct dat_sink *sink;
	uint64_t move; /* version 6: of all that follows the header */
};

static bool is_dropped(const struct dat_edit *edit, uint16_t id, const struct cursor *payload)
{
	return (id < sizeof(edit->dropped) * CHAR_BIT && edit->dropped & DAT_OPTION_BIT(id)) ||
	       (edit->drops_stock_only && option_is_stock_only(id, *payload));
}

static uint64_t moved(const struct rewrite *rewrite, uint64_t offset)
{
	return offset < rewrite->file->header_end ? offset : offset + rewrite->move;
}

static void put_kept_options(const struct rewrite *rewrite, GBytes *list, struct dat_writer *out)
{
	struct cursor in =
		cursor_over(g_bytes_get_data(list, NULL), g_bytes_get_size(list), out->big_endian);

	for (uint16_t id; (id = cursor_u16(&in)) != DAT_OPTION_DONE;) {
		struct cursor payload = cursor_take(&in, cursor_u32(&in));

		if (is_dropped(rewrite->edit, id, &payload))
			continue;

		const size_t start = dat_option_begin(out, id);

		if (id == DAT_OPTION_BUFFER && cursor_left(&payload) >= sizeof(uint64_t))
			dat_put_uint(out, moved(rewrite, cursor_u64(&payload)), sizeof(uint64_t));
		dat_put(out, payload.at, cursor_left(&payload));
		dat_option_end(out, start);
	}
}

static int put_options(const struct rewrite *rewrite, struct dat_writer *out, struct error *err)
{
	const GByteArray *added = rewrite->edit->added;

	array_for_each(const struct dat_extent, extent, rewrite->file->option_lists) {
		g_autoptr(GBytes) list = dat_file_extent(rewrite->file, extent, err);

		if (!list)
			return -EBADMSG;
		put_kept_options(rewrite, list, out);
		if (out->bytes->len > DAT_MAX_SECTION_SIZE)
			break;
	}
	if ((uint64_t)out->bytes->len + added->len > DAT_MAX_SECTION_SIZE)
		return error_set(err, -E2BIG, "the options would take more than %d bytes",
				 DAT_MAX_SECTION_SIZE);
	dat_put(out, added->data, added->len);
	return 0;
}

/* All but the magic, which comes last. */
static int copy_start(const struct rewrite *rewrite, uint64_t until, struct error *err)
{
	return dat_sink_copy(rewrite->sink, DAT_MAGIC_SIZE, rewrite->file, DAT_MAGIC_SIZE, until,
			     err);
}

static int write_options6(struct rewrite *rewrite, uint64_t old_size, uint64_t *size,
			  struct error *err)
{
	const struct dat_file *file = rewrite->file;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct dat_writer out = {.bytes = bytes, .big_endian = file->big_endian};

	/* The options say where instances lie, which depends on the options' size. */
	for (int round = 0; round < 2; round++) {
		g_byte_array_set_size(bytes, 0);
		dat_put_string(&out, TAG_OPTIONS);

		const int status = put_options(rewrite, &out, err);

		if (status)
			return status;
		dat_put_uint(&out, DAT_OPTION_DONE, sizeof(uint16_t));

		/* trace-cmd maps the data, so it must move by whole pages. */
		const uint64_t growth = bytes->len - MIN(bytes->len, old_size);

		rewrite->move = round_up(growth, file->page_size);
	}
	*size = bytes->len;
	return dat_sink_write(rewrite->sink, file->options_start, bytes->data, bytes->len, err);
}

static int write_cpu_table(const struct rewrite *rewrite, const struct dat_extent *table,
			   uint64_t offset, struct error *err)
{
	const bool big_endian = rewrite->file->big_endian;
	const size_t word = sizeof(uint64_t);
	g_autofree uint8_t *bytes = g_malloc(table->size);

	if (dat_file_read(rewrite->file, table->offset, bytes, table->size, err))
		return -EIO;
	for (size_t at = 0; at < table->size; at += 2 * word)
		store_uint(bytes + at, word, big_endian,
			   moved(rewrite, load_uint(bytes + at, word, big_endian)));
	return dat_sink_write(rewrite->sink, offset, bytes, table->size, err);
}

/* The options precede the data, which has to make room. */
static int rewrite6(struct rewrite *rewrite, struct error *err)
{
	const struct dat_file *file = rewrite->file;
	const uint64_t old_tag = dat_file_buffer(file, 0)->cpu_table.offset - TAG_SIZE;
	uint64_t options_size = 0;
	int status = write_options6(rewrite, old_tag - file->options_start, &options_size, err);
	const uint64_t new_tag = file->options_start + options_size;

	if (!status)
		status = copy_start(rewrite, file->options_start, err);
	if (!status)
		status =
			dat_sink_copy(rewrite->sink, new_tag, file, old_tag, file->header_end, err);
	if (!status)
		status = dat_sink_copy(rewrite->sink, moved(rewrite, file->header_end), file,
				       file->header_end, file->size, err);
	for (guint i = 0; i < file->buffers->len && !status; i++) {
		const struct dat_extent *table = &dat_file_buffer(file, i)->cpu_table;

		status = write_cpu_table(rewrite, table,
					 i ? moved(rewrite, table->offset) : new_tag + TAG_SIZE,
					 err);
	}
	return status;
}

static bool is_cut_short(const struct dat_file *file)
{
	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(const struct dat_cpu, cpu, buffer->cpus)
			if (dat_file_holds(file, cpu->data.offset, cpu->data.size) < cpu->data.size)
				return true;
	return false;
}

/* One new section, at the end, takes the place of the whole chain, which may be compressed. */
static int rewrite7(const struct rewrite *rewrite, struct error *err)
{
	const struct dat_file *file = rewrite->file;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct dat_writer out = {.bytes = bytes, .big_endian = file->big_endian};
	uint8_t pointer[sizeof(uint64_t)];

	if (is_cut_short(file))
		return error_set(err, -EBADMSG,
				 "%s is cut short, so options at its end would be read as events",
				 file->path);
	/* Its id, flags and name are all 0. */
	dat_put(&out, (uint8_t[SECTION_HEADER_SIZE]){0}, SECTION_HEADER_SIZE);

	int status = put_options(rewrite, &out, err);
	const size_t last = dat_option_begin(&out, DAT_OPTION_DONE);

	dat_put_uint(&out, 0, sizeof(uint64_t));
	dat_option_end(&out, last);
	store_uint(bytes->data + SECTION_HEADER_SIZE - sizeof(uint64_t), sizeof(uint64_t),
		   file->big_endian, bytes->len - SECTION_HEADER_SIZE);
	store_uint(pointer, sizeof(pointer), file->big_endian, file->size);
	if (!status)
		status = copy_start(rewrite, file->size, err);
	if (!status)
		status = dat_sink_write(rewrite->sink, file->size, bytes->data, bytes->len, err);
	return status ? status
		      : dat_sink_write(rewrite->sink, file->options_start, pointer, sizeof(pointer),
				       err);
}

int dat_rewrite(const struct dat_file *file, const struct dat_edit *edit,
		const struct dat_sink *sink, struct error *err)
{
	struct rewrite rewrite = {file, edit, sink, 0};
	const bool edited = edit->dropped || edit->drops_stock_only || edit->added->len;

	if (edited && file->salvaged)
		return error_set(
			err, -EBADMSG,
			"%s is cut short or its tables are damaged, so it cannot take options",
			file->path);

	const int status = !edited		? copy_start(&rewrite, file->size, err)
			   : file->version == 6 ? rewrite6(&rewrite, err)
						: rewrite7(&rewrite, err);

	return status ? status : dat_sink_write(sink, 0, DAT_MAGIC, DAT_MAGIC_SIZE, err);
}
