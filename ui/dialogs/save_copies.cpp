// SPDX-License-Identifier: LGPL-2.1-or-later
#include "save_copies.hpp"

#include <QFileDialog>

#include "writing.hpp"

extern "C" {
#include "out/attach.h"
}

namespace {

Written writeCopies(session *own, const QByteArray &folder, const progress *proceed)
{
	attach_report report;
	struct error err;
	const int status = attach_write(own, folder.constData(), proceed, &report, &err);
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
	return {status, status ? shown(err.text) : done, notes};
}

} // namespace

void saveAlignedCopies(const SessionPtr &own, QWidget *parent)
{
	const QString title = "Save Aligned Copies";
	const QByteArray folder =
		QFile::encodeName(QFileDialog::getExistingDirectory(parent, title));

	if (!folder.isEmpty())
		writeAndTell(
			title, "Writing the copies…",
			[&](const progress *proceed) {
				return writeCopies(own.get(), folder, proceed);
			},
			parent);
}
