// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starts the views inside KernelShark's window. */
#include <QApplication>
#include <QTimer>

#include "controller.hpp"
#include "graph_tuning.hpp"
#include "list_tuning.hpp"

static QPointer<Controller> controller;

static void start()
{
	QMainWindow *window = Stock::findWindow();

	if (controller || !window || !plugin_is_in_charge())
		return;
	kshark_draw_on_one_thread();
	Q_INIT_RESOURCE(icons);
	tuneEventList(window);
	tuneGraph(window);
	controller = new Controller(window);
}

/* A saved session loads its plugins without calling their menu initializers. */
__attribute__((constructor)) static void onLoad()
{
	if (!Stock::findWindow())
		return;
	plugin_watch_appends();
	QTimer::singleShot(0, qApp, start);
}

extern "C" PLUGIN_EXPORT void *KSHARK_MENU_PLUGIN_INITIALIZER(void *)
{
	start();
	return nullptr;
}
