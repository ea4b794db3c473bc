// SPDX-License-Identifier: LGPL-2.1-or-later
#include "list_tuning.hpp"

#include <QAbstractProxyModel>
#include <QEvent>
#include <QHeaderView>
#include <QProgressBar>
#include <QResizeEvent>
#include <QTableView>
#include <QTimer>

#include "list_delegate.hpp"

namespace {

/* Qt's default is 1,000, and KernelShark measures them anew whenever the list changes its size. */
constexpr int ROWS_THAT_SIZE_COLUMNS = 200;
constexpr int PROGRESS_PAINT_MS = 200;

/*
 * KernelShark only ever inserts all rows into an empty model. Told that the model was reset, the
 * filter in front of it needs no copies of the rows' numbers, and no search for their places.
 */
void fillByReset(const QAbstractProxyModel *filter)
{
	const QAbstractItemModel *rows = filter->sourceModel();

	QObject::disconnect(rows, &QAbstractItemModel::rowsAboutToBeInserted, filter, nullptr);
	QObject::disconnect(rows, &QAbstractItemModel::rowsInserted, filter, nullptr);
	QObject::connect(rows, SIGNAL(rowsAboutToBeInserted(QModelIndex, int, int)), rows,
			 SIGNAL(modelAboutToBeReset()));
	QObject::connect(rows, SIGNAL(rowsInserted(QModelIndex, int, int)), rows,
			 SIGNAL(modelReset()));
}

/*
 * A search paints its progress 400 times, however short it is. Beside an OpenGL widget each paint
 * composes the whole window, which in software takes longer than searching a million rows.
 */
class ProgressPacer : public QObject {
public:
	explicit ProgressPacer(QProgressBar *bar) : QObject(bar), _toolBar(bar->parentWidget())
	{
		_pause.setSingleShot(true);
		connect(bar, &QProgressBar::valueChanged, this, [this, bar] {
			if (!bar->isVisible() || _pause.isActive())
				return;
			_toolBar->setUpdatesEnabled(false);
			_pause.start(PROGRESS_PAINT_MS);
		});
		connect(&_pause, &QTimer::timeout, this, [this] {
			_toolBar->setUpdatesEnabled(true);
			_toolBar->repaint();
		});
		bar->installEventFilter(this);
	}

protected:
	/* The bar goes when the search is over. */
	bool eventFilter(QObject *, QEvent *event) override
	{
		if (event->type() == QEvent::Hide && _pause.isActive())
			_pause.start(0);
		return false;
	}

private:
	QWidget *_toolBar;
	QTimer _pause;
};

/*
 * KernelShark measures the columns anew when only the list's height has changed, as it does with
 * each new plot. The layout has had the event by the time that a filter sees it.
 */
class ColumnKeeper : public QObject {
public:
	explicit ColumnKeeper(QObject *viewer) : QObject(viewer)
	{
		viewer->installEventFilter(this);
	}

protected:
	bool eventFilter(QObject *, QEvent *event) override
	{
		if (event->type() != QEvent::Resize)
			return false;

		const auto *resize = static_cast<QResizeEvent *>(event);

		return resize->size().width() == resize->oldSize().width();
	}
};

} // namespace

void tuneEventList(const QMainWindow *window)
{
	for (QTableView *list : window->findChildren<QTableView *>()) {
		if (!list->parent()->inherits("KsTraceViewer"))
			continue;
		list->horizontalHeader()->setResizeContentsPrecision(ROWS_THAT_SIZE_COLUMNS);
		list->setItemDelegate(new ListDelegate(list));
		new ColumnKeeper(list->parent());
		if (const auto *filter = qobject_cast<QAbstractProxyModel *>(list->model()))
			fillByReset(filter);
		if (auto *bar = list->parent()->findChild<QProgressBar *>())
			new ProgressPacer(bar);
	}
}
