// SPDX-License-Identifier: LGPL-2.1-or-later
/* memory_available(), on the kernel's files as a test lays them out. */
#include <glib/gstdio.h>

#include "base/memory.h"
#include "support/unit.h"

#define MIB (UINT64_C(1) << 20)

static char *root;
static GPtrArray *made;

static void put(const char *name, const char *text)
{
	char *path = g_build_filename(root, name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
	assert_true(g_file_set_contents(path, text, -1, NULL));
	g_ptr_array_add(made, path);
}

static int lay_out(G_GNUC_UNUSED void **state)
{
	root = g_dir_make_tmp("vmshark-test.XXXXXX", NULL);
	made = g_ptr_array_new_with_free_func(g_free);
	put("proc/meminfo", "MemTotal:  8388608 kB\nMemAvailable:    1048576 kB\n");
	return 0;
}

static int clear_away(G_GNUC_UNUSED void **state)
{
	for (guint i = 0; i < made->len; i++)
		for (char *path = made->pdata[i]; g_str_has_prefix(path, root);
		     *strrchr(path, '/') = '\0')
			g_remove(path);
	g_ptr_array_unref(made);
	g_free(root);
	return 0;
}

TEST(machine_alone)
{
	put("proc/self/cgroup", "0::/\n");
	assert_int_equal(memory_available_under(root), 1024 * MIB);
}

TEST(a_group_above_limits_and_its_cache_gives_way)
{
	put("proc/self/cgroup", "0::/user/a:b\n");
	put("sys/fs/cgroup/user/a:b/memory.max", "max\n");
	put("sys/fs/cgroup/user/memory.max", "524288000\n");
	put("sys/fs/cgroup/user/memory.current", "419430400\n");
	put("sys/fs/cgroup/user/memory.stat",
	    "anon 1\ninactive_file 52428800\nactive_file 10485760\n");
	assert_int_equal(memory_available_under(root), (500 - 400 + 50 + 10) * MIB);
}

TEST(a_container_sees_its_version_1_group_as_the_root)
{
	put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1f\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "209715200\n");
	put("sys/fs/cgroup/memory/memory.usage_in_bytes", "104857600\n");
	put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1048576\n");
	assert_int_equal(memory_available_under(root), (200 - 100 + 1) * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(machine_alone, lay_out, clear_away),
		cmocka_unit_test_setup_teardown(a_group_above_limits_and_its_cache_gives_way,
						lay_out, clear_away),
		cmocka_unit_test_setup_teardown(a_container_sees_its_version_1_group_as_the_root,
						lay_out, clear_away),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
