// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/formats.h"

#include "base/array.h"

/* One short of what 16 bits hold, so that a mark's id never names a format. */
#define MAX_EVENT_ID (UINT16_MAX - 1)
#define COMMON_FIELD_USE "REC->common_"

struct format {
	int id;
	const char *system;
	char *full_name;
	struct cursor text;
	bool parsed, prints_common_fields;
	struct tep_event *event;
};

struct dat_formats {
	struct dat_file *file;
	struct dat_formats *original; /* of a twin, which has its own formats only once parsed */
	GBytes *ftrace_section, *event_section;
	GPtrArray *by_id;    /* struct format; has holes */
	GHashTable *by_name; /* owns them */
	struct tep_handle *tep;
	struct dat_symbols *symbols;
	struct tep_plugin_list *plugins;
};

static GRecMutex library_lock;

void dat_formats_lock(void)
{
	g_rec_mutex_lock(&library_lock);
}

void dat_formats_unlock(void)
{
	g_rec_mutex_unlock(&library_lock);
}

/* Consumes a line that starts with `label`, and returns the rest of it; NULL if it does not. */
static char *take_line(struct cursor *in, const char *label)
{
	const bool labelled = cursor_expect(in, label, strlen(label));
	const uint8_t *end = memchr(in->at, '\n', cursor_left(in));

	if (!labelled || !end)
		return NULL;

	const struct cursor line = cursor_take(in, end - in->at);

	cursor_take(in, 1);
	return cursor_dup_text(&line);
}

static void format_add(struct dat_formats *formats, const char *system, struct cursor text)
{
	struct cursor in = text;
	g_autofree char *name = take_line(&in, "name: ");
	g_autofree char *number = take_line(&in, "ID: ");
	guint64 id;

	if (!name || !number || !g_ascii_string_to_unsigned(number, 10, 0, MAX_EVENT_ID, &id, NULL))
		return;

	struct format *format = g_new0(struct format, 1);

	format->id = (int)id;
	format->system = system;
	format->full_name = g_strconcat(system, "/", name, NULL);
	format->text = text;
	if (id >= formats->by_id->len)
		g_ptr_array_set_size(formats->by_id, format->id + 1);
	if (formats->by_id->pdata[id]) {
		g_free(format->full_name);
		g_free(format);
		return;
	}
	formats->by_id->pdata[id] = format;
	g_hash_table_insert(formats->by_name, format->full_name, format);
}

static void system_index(struct dat_formats *formats, const char *system, struct cursor *in)
{
	for (uint32_t n = cursor_u32(in); n && !in->overran; n--)
		format_add(formats, system, cursor_take(in, cursor_u64(in)));
}

static GBytes *section_index(struct dat_formats *formats, enum dat_section section)
{
	GBytes *content = dat_file_section(formats->file, section);
	struct cursor in = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
				       formats->file->big_endian);

	if (section == DAT_SECTION_FTRACE_FORMATS)
		system_index(formats, "ftrace", &in);
	else
		for (uint32_t n = cursor_u32(&in); n && !in.overran; n--)
			system_index(formats, cursor_string(&in), &in);
	if (in.overran && g_bytes_get_size(content))
		dat_file_damage(formats->file, "the event formats are cut short");
	return content;
}

static void format_free(void *data)
{
	struct format *format = data;

	if (format)
		g_free(format->full_name);
	g_free(format);
}

struct dat_formats *dat_formats_new(struct dat_file *file)
{
	struct dat_formats *formats = g_new0(struct dat_formats, 1);

	formats->file = file;
	formats->by_id = g_ptr_array_new_with_free_func(format_free);
	formats->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	formats->ftrace_section = section_index(formats, DAT_SECTION_FTRACE_FORMATS);
	formats->event_section = section_index(formats, DAT_SECTION_EVENT_FORMATS);
	return formats;
}

struct dat_formats *dat_formats_twin(struct dat_formats *original)
{
	struct dat_formats *twin = g_new0(struct dat_formats, 1);

	twin->file = original->file;
	twin->original = original;
	twin->by_id = g_ptr_array_new_with_free_func(g_free);
	twin->by_name = g_hash_table_ref(original->by_name);
	return twin;
}

void dat_formats_free(struct dat_formats *formats)
{
	if (!formats)
		return;
	dat_formats_lock();
	if (formats->tep)
		tep_unload_plugins(formats->plugins, formats->tep);
	tep_free(formats->tep);
	dat_formats_unlock();
	if (!formats->original)
		dat_symbols_free(formats->symbols);
	g_hash_table_unref(formats->by_name);
	g_ptr_array_unref(formats->by_id);
	g_bytes_unref(formats->ftrace_section);
	g_bytes_unref(formats->event_section);
	g_free(formats);
}

static struct format *format_by_id(const struct dat_formats *formats, int id)
{
	return (guint)id < formats->by_id->len ? formats->by_id->pdata[id] : NULL;
}

static struct format *format_to_parse(struct dat_formats *formats, int id)
{
	const struct format *shared =
		formats->original ? format_by_id(formats->original, id) : NULL;

	if (shared && !format_by_id(formats, id)) {
		const struct format own = {.id = id,
					   .system = shared->system,
					   .full_name = shared->full_name,
					   .text = shared->text};

		g_ptr_array_set_size(formats->by_id, MAX((int)formats->by_id->len, id + 1));
		formats->by_id->pdata[id] = g_memdup2(&own, sizeof(own));
	}
	return format_by_id(formats, id);
}

int dat_formats_id(const struct dat_formats *formats, const char *system, const char *name)
{
	g_autofree char *full_name = g_strconcat(system, "/", name, NULL);
	const struct format *format = g_hash_table_lookup(formats->by_name, full_name);

	return format ? format->id : -1;
}

const char *dat_formats_name(const struct dat_formats *formats, int id)
{
	const struct format *format =
		format_by_id(formats->original ? formats->original : formats, id);

	return format ? format->full_name : NULL;
}

const struct dat_symbols *dat_formats_symbols(struct dat_formats *formats)
{
	if (formats->original) {
		if (!formats->symbols)
			formats->symbols =
				(struct dat_symbols *)dat_formats_symbols(formats->original);
		return formats->symbols;
	}
	dat_formats_lock();
	if (!formats->symbols)
		formats->symbols =
			dat_symbols_new(dat_file_section_text(formats->file, DAT_SECTION_KALLSYMS));
	dat_formats_unlock();
	return formats->symbols;
}

char *dat_formats_resolve(void *data, unsigned long long *address, char **module)
{
	const struct dat_symbol *symbol = dat_symbols_find(dat_formats_symbols(data), *address);

	*module = NULL;
	if (!symbol)
		return NULL;
	*address = symbol->address;
	return (char *)symbol->name;
}

bool dat_formats_prints_common_fields(struct dat_formats *formats, int id)
{
	return dat_formats_event(formats, id) && format_by_id(formats, id)->prints_common_fields;
}

/* tep_parse_printk_formats() reads past a line that is not `ADDRESS : "FORMAT"`. */
static void printk_formats_register(struct dat_formats *formats)
{
	g_autofree char *text = dat_file_section_text(formats->file, DAT_SECTION_PRINTK);
	char *rest = NULL;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *colon = strstr(line, ": \"");

		if (colon && strlen(colon) > strlen(": \""))
			tep_register_print_string(formats->tep, colon + strlen(": "),
						  g_ascii_strtoull(line, NULL, 16));
	}
}

struct tep_handle *dat_formats_tep(struct dat_formats *formats)
{
	const struct dat_file *file = formats->file;

	if (formats->tep)
		return formats->tep;
	formats->tep = tep_alloc();
	tep_set_file_bigendian(formats->tep, file->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(formats->tep,
				tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(formats->tep, file->long_size);
	tep_set_page_size(formats->tep, (int)file->page_size);
	tep_set_cpus(formats->tep, file->n_cpus);
	tep_set_function_resolver(formats->tep, dat_formats_resolve, formats);
	printk_formats_register(formats);
	formats->plugins = tep_load_plugins(formats->tep);
	return formats->tep;
}

struct tep_event *dat_formats_event(struct dat_formats *formats, int id)
{
	struct format *format = format_to_parse(formats, id);

	if (format && !format->parsed) {
		dat_formats_lock();

		struct tep_handle *tep = dat_formats_tep(formats);

		/* A print format that cannot be parsed still leaves the fields. */
		tep_parse_event(tep, (const char *)format->text.at, cursor_left(&format->text),
				format->system);
		format->event = tep_find_event(tep, id);
		format->parsed = true;
		format->prints_common_fields = memmem(format->text.at, cursor_left(&format->text),
						      COMMON_FIELD_USE, strlen(COMMON_FIELD_USE));
		dat_formats_unlock();
	}
	return format ? format->event : NULL;
}

struct dat_field dat_formats_field(struct dat_formats *formats, int id, const char *name)
{
	struct tep_event *event = dat_formats_event(formats, id);
	const struct tep_format_field *field = event ? tep_find_any_field(event, name) : NULL;

	if (!field || field->offset < 0 || field->size < 0 || field->size > UINT16_MAX)
		return (struct dat_field){0};
	return (struct dat_field){field->offset, field->size, field->flags & TEP_FIELD_IS_SIGNED,
				  formats->file->big_endian};
}

static bool field_fits(const struct tep_format_field *field, const struct dat_event *event)
{
	const bool dynamic = field->flags & TEP_FIELD_IS_DYNAMIC;
	/* The kernel may store only the used part of an array that ends the record. */
	const bool open_ended = !field->next && !dynamic && (field->flags & TEP_FIELD_IS_ARRAY);
	const int64_t end = (int64_t)field->offset + (open_ended ? 0 : field->size);

	if (field->offset < 0 || field->size < 0 || end > event->size)
		return false;
	if (!dynamic)
		return true;

	const uint64_t location = load_uint(dat_event_data(event) + field->offset, field->size,
					    event->run->source->file->big_endian);
	const uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? end : 0;

	return base + (location & UINT16_MAX) + (location >> 16) <= event->size;
}

bool dat_formats_fits(struct dat_formats *formats, const struct dat_event *event)
{
	const struct tep_event *format = dat_formats_event(formats, event->id);

	if (!format)
		return false;

	const struct tep_format_field *const lists[] = {format->format.common_fields,
							format->format.fields};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (const struct tep_format_field *field = lists[i]; field; field = field->next)
			if (!field_fits(field, event))
				return false;
	return true;
}
