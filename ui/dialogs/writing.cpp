// SPDX-License-Identifier: LGPL-2.1-or-later
#include "writing.hpp"

#include <QMessageBox>
#include <QProgressDialog>

#include <optional>

#include "../job.hpp"

namespace {

void tell(const QString &title, const Written &written, QWidget *parent)
{
	QMessageBox box(QMessageBox::Critical, title, "Nothing was written: " + written.text,
			QMessageBox::Ok, parent);

	box.setTextFormat(Qt::PlainText);
	if (!written.status) {
		box.setIcon(written.notes.isEmpty() ? QMessageBox::Information
						    : QMessageBox::Warning);
		box.setText((QStringList(written.text) + written.notes).join("\n\n"));
	}
	box.exec();
}

} // namespace

void writeAndTell(const QString &title, const QString &activity,
		  const std::function<Written(const progress *)> &write, QWidget *parent)
{
	QProgressDialog waiting(activity, "Cancel", 0, 0, parent);
	std::optional<Written> written;
	Job writing;

	waiting.setWindowTitle(title);
	writing.start(
		[&](const progress *proceed) { return (written = write(proceed)).has_value(); },
		[&](bool) { waiting.accept(); });
	waiting.exec();
	writing.cancel();
	/* Cancel can come too late, and then the files are there. */
	if (written && written->status != -ECANCELED)
		tell(title, *written, parent);
}
