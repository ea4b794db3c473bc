// SPDX-License-Identifier: LGPL-2.1-or-later
#include "opener.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <QCheckBox>
#include <QCoreApplication>
#include <QErrorMessage>
#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>
#include <QThread>

namespace {

constexpr int ERROR_COLUMNS = 80, ERROR_LINES = 11;

Opener *theOpener;

/* Without the launcher there is no shim, and KernelShark goes first. */
void setGuard(window_guard guard)
{
	if (auto *place = static_cast<window_guard *>(dlsym(RTLD_DEFAULT, WINDOW_GUARD_NAME)))
		*place = guard;
}

void addFolder(GPtrArray *folders, const QString &folder)
{
	g_ptr_array_add(folders, g_strdup(QFile::encodeName(folder).constData()));
}

/* Its list is opened before the main loop starts. */
bool isFromLauncher(const QString &path)
{
	return !QThread::currentThread()->loopLevel() && list_sniff(path.toUtf8().constData());
}

void showRefusal(const QString &cause, QWidget *window)
{
	QErrorMessage box(window);

	box.setModal(true);
	box.setWindowTitle("Not opened");
	box.findChild<QCheckBox *>()->hide();
	box.resize(ERROR_COLUMNS * box.fontMetrics().averageCharWidth(),
		   ERROR_LINES * box.fontMetrics().lineSpacing());
	box.showMessage(plainToolTip(cause));
	box.exec();
}

} // namespace

Opener::Opener(Stock &stock) : _stock(stock)
{
	const QStringList arguments = QCoreApplication::arguments();

	if (arguments.contains("-s"))
		_sessionPath = arguments.value(arguments.indexOf("-s") + 1);
	theOpener = this;
	setGuard(guard);
}

Opener::~Opener()
{
	setGuard(nullptr);
}

void Opener::guard(window_load load, window_load_method stock, void *window, const void *path)
{
	const QString &name = *static_cast<const QString *>(path);

	if (load == WINDOW_RESTORE)
		theOpener->_sessionPath = name;
	else if (!theOpener->admit(name, load == WINDOW_OPEN ? ADMIT_INSTEAD : ADMIT_BESIDE_ONCE))
		return;
	stock(window, path);
	input_forget();
}

bool Opener::admit(const QString &path, admission_way way)
{
	struct error err;
	const int status = input_prepare(path.toUtf8().constData(), way, &err);

	if (!status)
		return true;

	/*
	 * The launcher cannot tell: only here is it known how much memory KernelShark leaves. A
	 * user who chose none of a folder's recordings keeps the window.
	 */
	const bool endsLaunch = isFromLauncher(path) && status != -ECANCELED;

	text_complain("%s", err.text);
	if (!endsLaunch || qEnvironmentVariableIsSet("VMSHARK_NO_TERMINAL"))
		showRefusal(shown(err.text), _stock.window());
	if (endsLaunch)
		_exit(EXIT_FAILURE);
	Q_EMIT refused(shown(err.text));
	return false;
}

/* Empty if the user goes on without the file. */
QString Opener::askForFolder(const char *lostFile)
{
	/* The window of the load stays on top of all but its own dialogs. */
	QWidget *parent = Stock::loadInProgress();
	QMessageBox box(QMessageBox::Question, "Restore a session",
			shown(lostFile) + " is no longer there.", QMessageBox::NoButton, parent);
	const QPushButton *find = box.addButton("Find Its Folder…", QMessageBox::AcceptRole);

	box.setTextFormat(Qt::PlainText);
	box.addButton("Leave It Out", QMessageBox::RejectRole);
	box.exec();
	return box.clickedButton() == find
		       ? QFileDialog::getExistingDirectory(parent, "The folder of the recording")
		       : QString();
}

QStringList Opener::beginSession()
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	kshark_config_doc *saved = _stock.savedSession();
	QStringList texts;

	/* KernelShark keeps the markers of the rows that it has just freed. */
	_stock.dropMarkers();
	if (!saved)
		return {};
	if (!_sessionPath.isEmpty())
		addFolder(folders, QFileInfo(std::exchange(_sessionPath, {})).absolutePath());
	while (const char *lost = restore_lost_file(saved, folders)) {
		const QString folder = askForFolder(lost);

		if (folder.isEmpty())
			break;
		addFolder(folders, folder);
	}
	restore_begin(saved, folders, notes);
	ptr_array_for_each(const char, note, notes) {
		text_complain("%s", note);
		texts << shown(note);
	}
	return texts;
}

void Opener::endSession()
{
	if (kshark_config_doc *saved = _stock.savedSession())
		restore_end(saved, _stock.storedRows().first, _stock.storedRows().second);
}

void Opener::noteFiles()
{
	if (kshark_config_doc *saved = _stock.savedSession())
		restore_note_files(saved);
}
