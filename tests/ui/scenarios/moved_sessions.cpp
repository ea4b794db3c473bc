// SPDX-License-Identifier: LGPL-2.1-or-later
/* Saved sessions whose files have moved, changed or gone. */
#include "plugin/kshark.h"
#include "scenario.hpp"
#include "toolbox/files.hpp"

namespace {

const QString INSTANCE = "trace.dat:virt";

/* With a marker on the last row. Returns the session's file. */
QString saveCopyOf(const QString &name)
{
	const QString folder = scratchCopy(name, "before");

	openFile(listFile({folder}));
	setMarker('A', nListed() - 1);
	exportSession(folder + "/session.json");
	return folder + "/session.json";
}

void verifyWhole(const QString &name, const QString &hostBuffer)
{
	const Generated session(name);

	VERIFY_NONE(warnings());
	QCOMPARE(nListed(), session.nEvents());
	VERIFY_NONE(session.guestTimeFaults());
	QCOMPARE(vcpuRows(), session.vcpuRows());
	QVERIFY(comboPlots().contains(session.combo("vm1", 0, hostBuffer)));
	QCOMPARE(markedEvent('A').time, listedEvent(nListed() - 1).time);
}

void expectLost(const QString &file, const QString &answer)
{
	expectDialog("QMessageBox", [=](QWidget *box) {
		if (!static_cast<QMessageBox *>(box)->text().contains(file + " is no longer there"))
			abandon("the question does not name " + file);
		press(button(box, answer));
	});
}

void importWithQuestion(const QString &saved, const QString &lost, const QString &answer,
			const QString &folder = {})
{
	expectFileDialog(saved);
	expectLost(lost, answer);
	if (!folder.isEmpty())
		expectFileDialog(folder);
	chooseMenu({"File", "Sessions", "Import Session"});
}

} // namespace

SCENARIO(save_and_move)
{
	saveCopyOf("zlib-instance");
	moveFile(scratchPath("before"), scratchPath("after"));
}

/* With no launcher, so that KernelShark itself could open neither the files nor the instance. */
SCENARIO(restore_moved)
{
	verifyWhole("zlib-instance", INSTANCE);
	QVERIFY(mainWindow()->windowTitle().contains("/after/trace.dat"));
}

SCENARIO(session_with_lost_files)
{
	const Generated session("instance");
	const QString saved = scratchPath("session.json"), copy = scratchPath("far/away");

	moveFile(saveCopyOf("instance"), saved);
	QFile::remove(scratchPath("before/trace-vm0.dat"));
	importWithQuestion(saved, "trace-vm0.dat", "Leave It Out");
	QVERIFY2(warnings().startsWith("trace-vm0.dat: it is no longer there"),
		 qPrintable(warnings()));
	QCOMPARE(nListed(),
		 session.nEvents() - reportedEvents(session.path("trace-vm0.dat")).size());
	QCOMPARE(comboPlots(), QStringList({session.combo("vm1", 0, INSTANCE),
					    session.combo("vm1", 1, INSTANCE)}));

	/* Another recording under the old name is not taken for it. */
	writeFile(scratchPath("before/trace.dat"), contentOf(generated("wide/trace.dat")));
	QFile::remove(scratchPath("before/trace-vm1.dat"));
	importWithQuestion(saved, "trace-vm0.dat", "Leave It Out");
	QCOMPARE(nListed(), 0);
	QVERIFY2(warnings().contains("trace.dat: it has changed") &&
			 warnings().contains("its buffer virt is not restored"),
		 qPrintable(warnings()));

	/* A copy has other times of change. */
	scratchCopy("instance", "far/away");
	for (const QFileInfo &each : QDir(copy).entryInfoList(QDir::Files)) {
		QFile file(each.filePath());

		QVERIFY(file.open(QIODevice::ReadWrite) &&
			file.setFileTime(each.lastModified().addDays(1),
					 QFile::FileModificationTime));
	}
	importWithQuestion(saved, "trace-vm0.dat", "Find Its Folder…", copy);
	verifyWhole("instance", INSTANCE);
}

SCENARIO(session_with_a_view_beyond_its_rows)
{
	const QString saved = saveCopyOf("instance");
	QJsonObject document = QJsonDocument::fromJson(contentOf(saved)).object();
	QJsonObject markers = document["Markers"].toObject(), model = document["Model"].toObject();

	markers["markA"] = QJsonObject({{"isSet", true}, {"row", INT_MAX}});
	model["range"] = QJsonArray({1, 2});
	document["Markers"] = markers;
	document["Model"] = model;
	/* As sessions were before they had fingerprints. */
	document.remove("vmshark files");
	writeFile(saved, QJsonDocument(document).toJson());
	importSession(saved);
	QCOMPARE(nListed(), Generated("instance").nEvents());
	QVERIFY(showsAllEvents());
}
