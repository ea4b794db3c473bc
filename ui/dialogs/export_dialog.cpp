// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export_dialog.hpp"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGroupBox>
#include <QPushButton>
#include <QRadioButton>
#include <QVBoxLayout>

#include <optional>

#include "writing.hpp"

extern "C" {
#include "out/export.h"
}

namespace {

const char TITLE[] = "Export";

struct Choice {
	bool csv;
	TimeRange range;
};

QGroupBox *addGroup(QDialog *dialog, const QString &title)
{
	auto *group = new QGroupBox(title);

	group->setLayout(new QVBoxLayout);
	dialog->layout()->addWidget(group);
	return group;
}

/* The last one that can be chosen is. */
QRadioButton *addOption(QGroupBox *group, const char *name, const QString &text, bool possible)
{
	auto *option = new QRadioButton(text);

	group->layout()->addWidget(option);
	option->setObjectName(name);
	option->setEnabled(possible);
	option->setChecked(possible);
	return option;
}

std::optional<Choice> askWhat(const session *own, const ViewState &view, QWidget *parent)
{
	const bool marked = view.markers.size() == 2;
	const auto lengthOf = [own](TimeRange range) {
		return " (" +
		       shown(duration_figure(range.to - range.from, own->reference->in_ticks)) +
		       ')';
	};
	QDialog dialog(parent);

	dialog.setWindowTitle(TITLE);
	dialog.setLayout(new QVBoxLayout);

	QGroupBox *formats = addGroup(&dialog, "Format"), *ranges = addGroup(&dialog, "Range");
	auto *json = addOption(formats, "json", "Trace Event &JSON, for Perfetto", true);
	auto *csv = addOption(formats, "csv", "C&SV of the vCPUs' intervals", true);
	auto *whole = addOption(ranges, "whole", "The &whole recording", true);
	auto *visible = addOption(
		ranges, "visible",
		"What is &visible" + (view.showsAll ? "" : lengthOf(view.visible)), !view.showsAll);
	auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);

	addOption(ranges, "marked",
		  "Between the &markers" + (marked ? lengthOf(view.selection()) : ""), marked);
	json->setChecked(true);
	buttons->addButton("Export…", QDialogButtonBox::AcceptRole)->setDefault(true);
	dialog.layout()->addWidget(buttons);
	QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
	QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
	if (!dialog.exec())
		return {};
	return Choice{csv->isChecked(), whole->isChecked()     ? TimeRange{INT64_MIN, INT64_MAX}
					: visible->isChecked() ? view.visible
							       : view.selection()};
}

QByteArray askWhere(bool csv, QWidget *parent)
{
	QFileDialog dialog(parent, TITLE, {}, csv ? "CSV (*.csv)" : "Trace Event JSON (*.json)");

	dialog.setAcceptMode(QFileDialog::AcceptSave);
	dialog.setDefaultSuffix(csv ? "csv" : "json");
	return dialog.exec() ? QFile::encodeName(dialog.selectedFiles().value(0)) : QByteArray();
}

QStringList notesOn(const export_job &job)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	QStringList notes;

	session_add_warnings(job.session, warnings);
	ptr_array_for_each(const char, warning, warnings)
		notes << shown(warning);
	if (const char *caveat = export_caveat(&job))
		notes << shown(caveat);
	return notes;
}

Written writeExport(session *own, const QByteArray &path, const progress *proceed)
{
	export_job job = {};
	struct error err;

	job.session = own;
	job.path = path.constData();
	job.n_stalls = EXPORT_DEFAULT_STALLS;
	if (const int status = export_prepare(&job, proceed, &err))
		return {status, shown(err.text), {}};

	g_autoptr(GPtrArray) vcpus = session_vcpus(own, WANT_REASONS | WANT_TIMELINES, proceed);

	if (!vcpus)
		return {-ECANCELED, {}, {}};
	job.vcpus = vcpus;
	if (const int status = export_write(&job, proceed, &err))
		return {status, shown(err.text), {}};
	return {0, shownAndFreed(export_summary(&job)), notesOn(job)};
}

} // namespace

void exportForOthers(const SessionPtr &own, const ViewState &view, QWidget *parent)
{
	const std::optional<Choice> choice = askWhat(own.get(), view, parent);
	const QByteArray path = choice ? askWhere(choice->csv, parent) : QByteArray();
	session_options &options = own->options;

	if (path.isEmpty())
		return;
	options.from = std::clamp(choice->range.from, options.from, options.to);
	options.to = std::clamp(choice->range.to, options.from, options.to);
	writeAndTell(
		TITLE, "Exporting…",
		[&](const progress *proceed) { return writeExport(own.get(), path, proceed); },
		parent);
}
