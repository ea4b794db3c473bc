// SPDX-License-Identifier: LGPL-2.1-or-later
/* Escaping of untrusted text. */
#include <string.h>

#include "base/text.h"
#include "support/unit.h"

TEST(known_texts)
{
	static const char *const cases[][2] = {
		{"", ""},
		{"CPU 0/KVM", "CPU 0/KVM"},
		{"café 日本 🦈", "café 日本 🦈"},
		{"\033[2J\a\r\n\t\177", "\\x1b[2J\\x07\\x0d\\x0a\\x09\\x7f"},
		{"\xc2\x9b", "\\xc2\\x9b"},	     /* CSI, as one character */
		{"\xe2\x80\x8f", "\\xe2\\x80\\x8f"}, /* the right-to-left mark */
		{"\xc0\x9b", "\\xc0\\x9b"},	     /* an overlong ESC */
		{"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
		{"caf\xc3", "caf\\xc3"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *escaped = text_escaped(cases[i][0]);

		assert_string_equal(escaped, cases[i][1]);
	}
}

TEST(length_is_obeyed)
{
	g_autoptr(GString) out = g_string_new(">");

	text_append_escaped(out, "a\0é", 3);
	assert_string_equal(out->str, ">a\\x00\\xc3");
}

static GString *unescaped(const char *text)
{
	GString *bytes = g_string_new(NULL);

	while (*text) {
		const bool escape = *text == '\\';
		const int byte =
			escape ? g_ascii_xdigit_value(text[2]) * 16 + g_ascii_xdigit_value(text[3])
			       : *text;

		g_string_append_c(bytes, (char)byte);
		text += escape ? strlen("\\xNN") : 1;
	}
	return bytes;
}

TEST(random_bytes_become_harmless_and_lose_nothing)
{
	for (int round = 0; round < 10000; round++) {
		g_autoptr(GString) out = g_string_new(NULL);
		char bytes[24];

		for (size_t i = 0; i < sizeof(bytes); i++)
			do
				bytes[i] = (char)g_random_int();
			while (bytes[i] == '\\');
		text_append_escaped(out, bytes, sizeof(bytes));
		assert_true(g_utf8_validate(out->str, (gssize)out->len, NULL));
		for (const char *at = out->str; *at; at = g_utf8_next_char(at))
			assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));

		g_autoptr(GString) back = unescaped(out->str);

		assert_int_equal(back->len, sizeof(bytes));
		assert_memory_equal(back->str, bytes, sizeof(bytes));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_texts),
		cmocka_unit_test(length_is_obeyed),
		cmocka_unit_test(random_bytes_become_harmless_and_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
