// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark PATH...: becomes KernelShark, with the plugin and the shim loaded. */
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "session/list.h"

int companion_find(const char *name, char **path, struct error *err)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ? program : ".");
	g_autofree char *installed = g_build_filename(VMSHARK_MODULE_DIR, name, NULL);
	g_autofree char *built = g_build_filename("../lib", name, NULL);

	*path = g_canonicalize_filename(built, folder);
	if (!access(*path, R_OK))
		return 0;
	g_free(*path);
	*path = g_canonicalize_filename(installed, folder);
	if (access(*path, R_OK))
		return error_set(err, -ENOENT,
				 "%s: %s; this needs the window's part of vmshark (the package "
				 "vmshark-window, or a build with VMSHARK_PLUGIN on)",
				 *path, g_strerror(errno));
	return 0;
}

/*
 * Before it loads any plugin, KernelShark stops at a question if its settings folder is missing,
 * and at a warning if it runs as root. Root gets a folder of its own, to leave the stock one alone.
 */
static int settings_prepare(struct error *err)
{
	const char *chosen = g_getenv("KS_USER_CACHE_DIR");
	const bool is_root = !geteuid();
	g_autofree char *folder =
		chosen && *chosen ? g_strdup(chosen)
		: is_root	  ? g_build_filename(g_get_user_cache_dir(), "vmshark", NULL)
				  : NULL;

	if (folder && g_mkdir_with_parents(folder, 0700))
		return error_set(err, -EIO, "%s: %s", folder, g_strerror(errno));
	if (!is_root)
		return 0;

	g_autofree char *path = g_build_filename(folder, "setting.ini", NULL);
	g_autoptr(GKeyFile) settings = g_key_file_new();
	g_autoptr(GError) failure = NULL;

	text_complain("running KernelShark as root, which reading a trace does not need");
	g_setenv("KS_USER_CACHE_DIR", folder, TRUE);
	g_key_file_load_from_file(settings, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
	if (g_key_file_has_key(settings, "General", "noRootWarn", NULL))
		return 0;
	g_key_file_set_boolean(settings, "General", "noRootWarn", TRUE);
	if (!g_key_file_save_to_file(settings, path, &failure))
		return error_set(err, -EIO, "%s", failure->message);
	return 0;
}

/* By descriptor, as LD_PRELOAD cannot hold a path with a space or a colon. */
static int shim_preload(const char *shim, struct error *err)
{
	const int fd = open(shim, O_RDONLY);

	if (fd < 0)
		return error_set(err, -EIO, "%s: %s", shim, g_strerror(errno));

	const char *others = g_getenv("LD_PRELOAD");
	g_autofree char *path = descriptor_path(fd);
	g_autofree char *preload = g_strconcat(others ? others : "", ":", path, NULL);

	g_setenv("LD_PRELOAD", preload, TRUE);
	return 0;
}

/* Qt aborts, with a page of advice, when it finds no display. */
static bool has_display(void)
{
	static const char *const variables[] = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"};

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		if (g_getenv(variables[i]) && *g_getenv(variables[i]))
			return true;
	return false;
}

static int window_run(struct invocation *call, struct error *err)
{
	g_autofree char *plugin = NULL, *shim = NULL;

	if (call->json)
		return error_set(err, -EINVAL,
				 "--json needs a command, as in: vmshark info --json");
	if (!has_display())
		return error_set(err, -ENODEV,
				 "there is no display; vmshark info works without one");
	if (companion_find("plugin-vmshark.so", &plugin, err) ||
	    companion_find("vmshark-shim.so", &shim, err))
		return -ENOENT;
	if (strchr(plugin, ','))
		return error_set(err, -ENOTSUP,
				 "%s: KernelShark cannot load a plugin whose path has a comma",
				 plugin);

	const int list = list_create(&call->request, err);

	if (list < 0 || settings_prepare(err) || shim_preload(shim, err))
		return -EIO;

	g_autofree char *list_path = descriptor_path(list);

	execlp("kernelshark", "kernelshark", "-p", plugin, "-i", list_path, NULL);
	return error_set(err, -ENOENT, "cannot run kernelshark: %s", g_strerror(errno));
}

const struct command window_command = {
	.summary = "Open a KVM host and its guests in KernelShark, on one clock.",
	.takes_several_sessions = true,
	.run = window_run,
};
