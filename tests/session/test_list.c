// SPDX-License-Identifier: LGPL-2.1-or-later
/* A request must reach the plugin as the user typed it. */
#include <unistd.h>

#include "base/files.h"
#include "session/list.h"
#include "support/unit.h"

static struct request round_trip(const struct request *sent)
{
	struct request received = {0};
	struct error err;
	const int fd = list_create(sent, &err);
	g_autofree char *path = descriptor_path(fd);

	assert_true(list_sniff(path));
	assert_int_equal(list_read(path, &received, &err), 0);
	close(fd);
	return received;
}

/* Any bytes but NUL; or, one time in four, nothing. */
static char *random_word(const char *prefix, bool optional)
{
	if (optional && !random_between(0, 3))
		return NULL;

	GString *word = g_string_new(prefix);

	for (int64_t n = random_between(1, 30); n; n--)
		g_string_append_c(word, (char)random_between(1, UINT8_MAX));
	return g_string_free(word, FALSE);
}

TEST(any_bytes_survive)
{
	for (int round = 0; round < 300; round++) {
		const int n_paths = (int)random_between(1, 5);
		struct request sent = {.paths = g_new0(char *, n_paths + 1)};

		for (int i = 0; i < n_paths; i++)
			sent.paths[i] = random_word("/", false);
		sent.clock = random_word("", true);
		sent.tsc_khz = random_word("", true);
		sent.from = random_word("-", true);
		sent.to = random_word("=", true);
		sent.guest = random_word("--", true);
		sent.no_peers = g_random_boolean();

		struct request received = round_trip(&sent);

		assert_true(g_strv_equal((const char *const *)received.paths,
					 (const char *const *)sent.paths));
		assert_int_equal(g_strcmp0(received.clock, sent.clock), 0);
		assert_int_equal(g_strcmp0(received.tsc_khz, sent.tsc_khz), 0);
		assert_int_equal(g_strcmp0(received.from, sent.from), 0);
		assert_int_equal(g_strcmp0(received.to, sent.to), 0);
		assert_int_equal(g_strcmp0(received.guest, sent.guest), 0);
		assert_int_equal(received.no_peers, sent.no_peers);
		request_clear(&sent);
		request_clear(&received);
	}
}

TEST(relative_paths_become_absolute_and_never_options)
{
	assert_int_equal(chdir("/usr"), 0);

	char *paths[] = {"--no-peers", "link/../trace.dat", NULL};
	struct request received =
		round_trip(&(struct request){.paths = paths, .overhead = "cost.json"});

	assert_false(received.no_peers);
	assert_string_equal(received.overhead, "/usr/cost.json");
	assert_int_equal(g_strv_length(received.paths), 2);
	assert_string_equal(received.paths[0], "/usr/--no-peers");
	assert_string_equal(received.paths[1], "/usr/link/../trace.dat");
	request_clear(&received);
}

TEST(other_files_are_not_lists)
{
	assert_false(list_sniff("/proc/self/exe"));
	assert_false(list_sniff("/"));
}

static int read_list_of_size(off_t size)
{
	static const char start[] = "vmshark list";
	struct request request = {0};
	struct error err;
	const int fd = memory_file_create(start, sizeof(start), 0, &err);
	g_autofree char *path = descriptor_path(fd);

	assert_int_equal(ftruncate(fd, size), 0);

	const int status = list_read(path, &request, &err);

	request_clear(&request);
	close(fd);
	return status;
}

/* Each zero byte is one more path. */
TEST(a_huge_list_is_refused)
{
	assert_int_equal(read_list_of_size(1000), 0);
	assert_int_equal(read_list_of_size(1 << 20), -E2BIG);
	assert_int_equal(read_list_of_size(INT64_C(1) << 40), -EFBIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_survive),
		cmocka_unit_test(relative_paths_become_absolute_and_never_options),
		cmocka_unit_test(other_files_are_not_lists),
		cmocka_unit_test(a_huge_list_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
