// SPDX-License-Identifier: LGPL-2.1-or-later
/* Stands in for libFuzzer: gives the target each file that is named. */
#include "support/fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *content = NULL;
		gsize size;

		g_printerr("%s\n", argv[i]);
		g_assert_true(g_file_get_contents(argv[i], &content, &size, NULL));

		/* Without the NUL that GLib adds, which would hide a read past the end. */
		g_autofree uint8_t *exact = g_memdup2(content, size);

		LLVMFuzzerTestOneInput(exact ? exact : (const uint8_t *)"", size);
	}
	return 0;
}
