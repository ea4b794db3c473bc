// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark-plot LIST FILE: draws the drift of a request's guests, with no display. Run by vmshark
 * clock. */
#include <QApplication>
#include <QLayout>

#include "drift_page.hpp"

static QString draw(const request &wanted, session *own, const char *path)
{
	constexpr int WIDTH = 960;
	Drifts drifts = measureDrifts(own, nullptr);

	if (wanted.guest)
		drifts.erase(std::remove_if(drifts.begin(), drifts.end(),
					    [&](const GuestDrift &drift) {
						    return drift.name != shown(wanted.guest);
					    }),
			     drifts.end());

	DriftPage page(drifts);
	const TimeRange extent = driftExtent(drifts);

	page.setView({wanted.from ? own->options.from : extent.from,
		      wanted.to ? own->options.to : extent.to},
		     {});
	page.resize(WIDTH, page.layout()->totalHeightForWidth(WIDTH));
	return page.save(path);
}

int main(int argc, char **argv)
{
	qputenv("QT_QPA_PLATFORM", "offscreen");
	qInstallMessageHandler([](QtMsgType, const QMessageLogContext &, const QString &) {});
	Q_INIT_RESOURCE(icons);

	const QApplication application(argc, argv);
	request wanted = {};
	opened sessions = {};
	struct error err = {"this program is run by vmshark clock --plot"};
	const bool ready = argc == 3 && !list_read(argv[1], &wanted, &err) &&
			   !sessions_open(&wanted, &sessions, &err);
	const QString failure =
		ready ? draw(wanted, static_cast<session *>(sessions.sessions->pdata[0]), argv[2])
		      : shown(err.text);

	opened_clear(&sessions);
	request_clear(&wanted);
	fputs(qUtf8Printable(failure), stderr);
	return !failure.isEmpty();
}
