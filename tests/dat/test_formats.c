// SPDX-License-Identifier: LGPL-2.1-or-later
/* The check of formats must pass just those real ones that libtraceevent can parse. */
#include <glob.h>

#include "base/array.h"
#include "dat/format_check.h"
#include "dat/formats.h"
#include "support/unit.h"

static bool library_parses(struct tep_handle *tep, const struct format_text *format)
{
	struct tep_event *event = NULL;

	tep_parse_format(tep, &event, (const char *)format->text.at, cursor_left(&format->text),
			 format->system);
	return event && !(event->flags & TEP_EVENT_FL_FAILED);
}

/* Returns how many were new, and adds those that the check is wrong about to `wrong`. */
static size_t section_check(struct dat_formats *formats, struct dat_file *file,
			    enum dat_section section, GHashTable *seen, GString *wrong)
{
	g_autoptr(GBytes) content = dat_file_section(file, section);
	g_autoptr(GArray) list = format_list(file, section, content);
	size_t n_new = 0;

	array_for_each(const struct format_text, format, list) {
		char *text = cursor_dup_text(&format->text);

		if (!g_hash_table_add(seen, text))
			continue;

		const struct format_verdict verdict = format_check(format->text);

		if (verdict.fault || (verdict.usable == cursor_left(&format->text)) !=
					     library_parses(dat_formats_tep(formats), format))
			g_string_append_printf(wrong, "%s: %s\n%s", file->path,
					       verdict.fault ? verdict.fault
							     : "the library judges otherwise",
					       text);
		n_new++;
	}
	return n_new;
}

TEST(real_formats_pass)
{
	static const char *const in_corpus[] = {"recordings/*/*.dat", "public-traces/*.dat"};
	const char *corpus = g_getenv("VMSHARK_CORPUS");
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) wrong = g_string_new(NULL);
	size_t n_formats = 0;
	glob_t found;

	assert_int_equal(glob("data/*/*.dat", 0, NULL, &found), 0);
	for (size_t i = 0; corpus && i < G_N_ELEMENTS(in_corpus); i++) {
		g_autofree char *pattern = g_build_filename(corpus, in_corpus[i], NULL);

		assert_int_equal(glob(pattern, GLOB_APPEND, NULL, &found), 0);
	}
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct error err;
		struct dat_file *file = dat_file_open(found.gl_pathv[i], &err);

		assert_non_null(file);

		struct dat_formats *formats = dat_formats_new(file);

		n_formats += section_check(formats, file, DAT_SECTION_FTRACE_FORMATS, seen, wrong);
		n_formats += section_check(formats, file, DAT_SECTION_EVENT_FORMATS, seen, wrong);
		ptr_array_for_each(const char, note, file->damage)
			g_string_append_printf(wrong, "%s\n", note);
		dat_formats_free(formats);
		dat_file_close(file);
	}
	globfree(&found);
	g_printerr("%zu formats\n%s", n_formats, wrong->str);
	assert_true(n_formats > 50); /* the samples alone have more */
	assert_int_equal(wrong->len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(real_formats_pass)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
