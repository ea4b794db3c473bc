// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/formats.h"

#include <inttypes.h>

#include "base/array.h"
#include "dat/format_check.h"
#include "dat/format_list.h"
#include "dat/print_guard.h"

/* One short of what 16 bits hold, so that a mark's id never names a format. */
#define MAX_EVENT_ID (UINT16_MAX - 1)
#define PRINTK_OPENING ": \""
#define COMMON_FIELD_USE "REC->common_"

struct format {
	int id;
	const char *system;
	char *full_name;
	struct cursor text;
	uint64_t offset;   /* of its section, for messages */
	bool is_ambiguous; /* another event has its id */

	bool parsed, prints_common_fields, needs_guard;
	struct tep_event *event;
	int fields_end;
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
	GHashTable *printk_strings; /* by address */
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

static struct format *format_by_id(const struct dat_formats *formats, int id)
{
	return (guint)id < formats->by_id->len ? formats->by_id->pdata[id] : NULL;
}

static void format_add(struct dat_formats *formats, const struct format_text *found,
		       uint64_t offset)
{
	struct cursor in = found->text;
	g_autofree char *name = take_line(&in, "name: ");
	g_autofree char *number = take_line(&in, "ID: ");
	guint64 id;

	if (!name || !number ||
	    !g_ascii_string_to_unsigned(number, 10, 0, MAX_EVENT_ID, &id, NULL)) {
		dat_file_damage(formats->file,
				"a format in the section at offset %" PRIu64
				" has no name or no id",
				offset);
		return;
	}

	g_autofree char *full_name = g_strdup_printf("%.*s/%s", NAME_MAX, found->system, name);
	struct format *format = format_by_id(formats, (int)id);

	if (format) {
		format->is_ambiguous |= strcmp(format->full_name, full_name) != 0;
		return;
	}
	format = g_new0(struct format, 1);
	format->id = (int)id;
	format->system = found->system;
	format->full_name = g_steal_pointer(&full_name);
	format->text = found->text;
	format->offset = offset;
	if (id >= formats->by_id->len)
		g_ptr_array_set_size(formats->by_id, format->id + 1);
	formats->by_id->pdata[id] = format;
	g_hash_table_insert(formats->by_name, format->full_name, format);
}

static GBytes *section_index(struct dat_formats *formats, enum dat_section section)
{
	GBytes *content = dat_file_section(formats->file, section);
	g_autoptr(GArray) list = format_list(formats->file, section, content);

	array_for_each(const struct format_text, found, list)
		format_add(formats, found, formats->file->sections[section].offset);
	return content;
}

static struct format_verdict format_judge(const struct format *format)
{
	/* libtracecmd overruns its buffer on a name of some thousand bytes. */
	if (strnlen(format->system, NAME_MAX + 1) > NAME_MAX)
		return (struct format_verdict){0, "its system's name is too long"};
	return format->is_ambiguous ? (struct format_verdict){0, "another event has its id"}
				    : format_check(format->text);
}

/* Damage is noted only for formats that are asked for. */
static size_t format_usable_size(const struct dat_formats *formats, const struct format *format)
{
	const struct format_verdict verdict = format_judge(format);

	if (verdict.fault)
		dat_file_damage(formats->file, "event %s, in the section at offset %" PRIu64 ": %s",
				format->full_name, format->offset, verdict.fault);
	return verdict.usable;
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
	g_clear_pointer(&formats->printk_strings, g_hash_table_unref);
	g_hash_table_unref(formats->by_name);
	g_ptr_array_unref(formats->by_id);
	g_bytes_unref(formats->ftrace_section);
	g_bytes_unref(formats->event_section);
	g_free(formats);
}

static struct format *format_to_parse(struct dat_formats *formats, int id)
{
	const struct format *shared =
		formats->original ? format_by_id(formats->original, id) : NULL;

	if (shared && !format_by_id(formats, id)) {
		const struct format own = {.id = id,
					   .system = shared->system,
					   .full_name = shared->full_name,
					   .text = shared->text,
					   .offset = shared->offset,
					   .is_ambiguous = shared->is_ambiguous};

		g_ptr_array_set_size(formats->by_id, MAX((int)formats->by_id->len, id + 1));
		formats->by_id->pdata[id] = g_memdup2(&own, sizeof(own));
	}
	return format_by_id(formats, id);
}

int dat_formats_id(const struct dat_formats *formats, const char *system, const char *name)
{
	g_autofree char *full_name = g_strconcat(system, "/", name, NULL);
	const struct format *format = g_hash_table_lookup(formats->by_name, full_name);

	return format && format_usable_size(formats, format) ? format->id : -1;
}

GArray *dat_formats_checked_texts(const struct dat_formats *formats)
{
	GArray *texts = g_array_new(FALSE, FALSE, sizeof(struct format_text));

	for (guint id = 0; id < formats->by_id->len; id++) {
		const struct format *format = formats->by_id->pdata[id];
		const size_t size = format ? format_judge(format).usable : 0;

		if (size)
			g_array_append_vals(
				texts,
				&(struct format_text){format->system,
						      cursor_over(format->text.at, size, false)},
				1);
	}
	return texts;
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

static void cut_suffix(char *text, const char *suffix)
{
	if (g_str_has_suffix(text, suffix))
		text[strlen(text) - strlen(suffix)] = '\0';
}

/* tep_parse_printk_formats() reads past a line that is not `ADDRESS : "FORMAT"`. */
static void printk_formats_register(struct dat_formats *formats)
{
	g_autofree char *text = dat_file_section_text(formats->file, DAT_SECTION_PRINTK);
	char *rest = NULL;

	formats->printk_strings =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const uint64_t address = g_ascii_strtoull(line, NULL, 16);
		char *string = strstr(line, PRINTK_OPENING);

		if (!string || g_hash_table_contains(formats->printk_strings, &address))
			continue;
		string += strlen(PRINTK_OPENING);
		cut_suffix(string, "\"");
		cut_suffix(string, "\\n");

		/* The library cuts these off too, and without them reads before a short string. */
		g_autofree char *quoted = g_strconcat("\"", string, "\\n\"", NULL);

		tep_register_print_string(formats->tep, quoted, address);
		g_hash_table_insert(formats->printk_strings, g_memdup2(&address, sizeof(address)),
				    g_strdup(string));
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
	/* Until its first look-up, the library keeps a task's name again for each wakeup printed.
	 */
	tep_is_pid_registered(formats->tep, 1);
	return formats->tep;
}

/* Without its print format, the library prints an event's bare fields. */
static void format_parse(struct dat_formats *formats, struct format *format)
{
	const size_t size = format_usable_size(formats, format);

	format->parsed = true;
	if (!size)
		return;
	dat_formats_lock();
	tep_parse_event(dat_formats_tep(formats), (const char *)format->text.at, size,
			format->system);
	format->event = tep_find_event(formats->tep, format->id);
	dat_formats_unlock();
	if (!format->event)
		return;
	format->prints_common_fields =
		memmem(format->text.at, size, COMMON_FIELD_USE, strlen(COMMON_FIELD_USE));
	format->needs_guard = print_needs_guard(format->event);
	for (const struct tep_format_field *field = format->event->format.fields; field;
	     field = field->next)
		format->fields_end = MAX(format->fields_end, field->offset + field->size);
}

struct tep_event *dat_formats_event(struct dat_formats *formats, int id)
{
	struct format *format = format_to_parse(formats, id);

	if (format && !format->parsed)
		format_parse(formats, format);
	return format ? format->event : NULL;
}

static bool is_safe_to_print(const struct dat_formats *formats, const struct format *format,
			     struct tep_record *record)
{
	unsigned long long address;

	if (!(format->event->flags & TEP_EVENT_FL_ISBPRINT))
		return !format->needs_guard || print_is_safe(format->event, record);
	return !tep_read_number_field(tep_find_field(format->event, "fmt"), record->data,
				      &address) &&
	       printk_is_safe(format->event, record,
			      g_hash_table_lookup(formats->printk_strings, &address));
}

void dat_formats_print(struct dat_formats *formats, int id, struct tep_record record,
		       struct trace_seq *text)
{
	const struct format *format = format_by_id(formats, id);
	const int flags = format->event->flags;
	g_autofree void *padded = NULL;

	/* The library reads all of a last array, of which the record may hold only a part. */
	if (format->fields_end > record.size) {
		padded = g_malloc0(format->fields_end + DAT_RECORD_SLACK);
		record.data = memcpy(padded, record.data, record.size);
	}
	if (!is_safe_to_print(formats, format, &record))
		format->event->flags |= TEP_EVENT_FL_FAILED | TEP_EVENT_FL_NOHANDLE;
	tep_print_event(formats->tep, text, &record, "%s", TEP_PRINT_INFO);
	/* The library also sets the first for good, after one bad record. */
	format->event->flags = flags;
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
