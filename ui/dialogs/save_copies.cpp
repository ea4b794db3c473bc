// SPDX-License-Identifier: LGPL-2.1-or-later
#include "save_copies.hpp"

#include <QFileDialog>
#include <QMessageBox>
#include <QProgressDialog>

#include <optional>

#include "../job.hpp"

extern "C" {
#include "out/attach.h"
}

namespace {

const QString TITLE = "Save Aligned Copies";

struct Outcome {
	QMessageBox::Icon icon;
	QString text;
};

Outcome writeCopies(session *own, const QByteArray &folder, const progress *proceed)
{
	attach_report report;
	struct error err;
	const bool failed = attach_write(own, folder.constData(), proceed, &report, &err);
	QStringList notes;

	array_for_each(const attached_file, file, report.files)
		if (!file->aligned && file->machine != own->reference)
			notes << shown(file->machine->name) +
					 " is not aligned, so its copy is not either.";
	ptr_array_for_each(const char, warning, report.warnings)
		notes << shown(warning);

	const QString done = QString("Wrote %1 files to %2.")
				     .arg(report.files->len)
				     .arg(shown(folder.constData()));

	attach_report_clear(&report);
	if (failed)
		return {QMessageBox::Critical, "Nothing was written: " + shown(err.text)};
	return {notes.isEmpty() ? QMessageBox::Information : QMessageBox::Warning,
		(QStringList(done) + notes).join("\n\n")};
}

} // namespace

void saveAlignedCopies(const SessionPtr &own, QWidget *parent)
{
	const QByteArray folder =
		QFile::encodeName(QFileDialog::getExistingDirectory(parent, TITLE));

	if (folder.isEmpty())
		return;

	QProgressDialog waiting("Writing the copies…", "Cancel", 0, 0, parent);
	std::optional<Outcome> outcome;
	Job writing;

	waiting.setWindowTitle(TITLE);
	writing.start(
		[own, folder](const progress *proceed) {
			return writeCopies(own.get(), folder, proceed);
		},
		[&](const Outcome &result) {
			outcome = result;
			waiting.accept();
		});
	waiting.exec();
	if (!outcome)
		return;

	QMessageBox box(outcome->icon, TITLE, outcome->text, QMessageBox::Ok, parent);

	box.setTextFormat(Qt::PlainText);
	box.exec();
}
