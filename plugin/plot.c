// SPDX-License-Identifier: LGPL-2.1-or-later
/* libkshark's per-stream plugin interface: the way in for files that stock code has opened. */
#include "hooks.h"
#include "streams.h"

struct window_hooks window_hooks;

static void draw(struct kshark_cpp_argv *argv, int sd, int id, int action)
{
	if (window_hooks.draw)
		window_hooks.draw(argv, sd, id, action);
}

PLUGIN_EXPORT int KSHARK_PLOT_PLUGIN_INITIALIZER(struct kshark_data_stream *ks)
{
	if (!plugin_is_in_charge())
		return 1;
	if (!stream_of(ks))
		streams_adopt();
	/* A saved session initializes the plugins of an instance twice. */
	kshark_unregister_draw_handler(ks, draw);
	kshark_register_draw_handler(ks, draw);
	return 1;
}

/* Also called while rows are alive, so the stream stays ours. */
PLUGIN_EXPORT int KSHARK_PLOT_PLUGIN_DEINITIALIZER(struct kshark_data_stream *ks)
{
	if (ks->stream_id == KS_PLUGIN_CONTEXT_FREE)
		streams_free();
	else
		kshark_unregister_draw_handler(ks, draw);
	return 1;
}

static bool has_plugin(const struct kshark_data_stream *ks, const struct kshark_dpi *plugin)
{
	for (const struct kshark_dpi_list *item = ks->plugins; item; item = item->next)
		if (item->interface == plugin)
			return true;
	return false;
}

static struct kshark_dpi *own_interface(const struct kshark_context *context)
{
	for (const struct kshark_plugin_list *item = context->plugins; item; item = item->next)
		if (item->process_interface &&
		    item->process_interface->init == KSHARK_PLOT_PLUGIN_INITIALIZER)
			return item->process_interface;
	return NULL;
}

static kshark_plugin_load_func stock_initializer;

static int initialize_with_us(struct kshark_data_stream *opened)
{
	struct kshark_context *context = kshark_current();
	struct kshark_dpi *own = own_interface(context);

	/* The streams of the file's instances follow, and get no plugin at all. */
	for (int sd = opened->stream_id; own && sd <= context->stream_info.max_stream_id; sd++) {
		struct kshark_data_stream *ks = kshark_get_data_stream(context, sd);

		if (ks && kshark_is_tep(ks) && !has_plugin(ks, own))
			kshark_handle_dpi(ks, kshark_register_plugin_to_stream(ks, own, true),
					  KSHARK_PLUGIN_INIT);
	}
	return stock_initializer(opened);
}

/* Every appended trace gets the stock plugin missed_events, so its initializer is the place. */
void plugin_watch_appends(void)
{
	const struct kshark_plugin_list *stock =
		kshark_find_plugin_by_name(kshark_current()->plugins, "missed_events");

	if (!stock || !stock->process_interface || stock_initializer || !plugin_is_in_charge())
		return;
	stock_initializer = stock->process_interface->init;
	stock->process_interface->init = initialize_with_us;
}
