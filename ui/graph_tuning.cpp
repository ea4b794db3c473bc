// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Beside an OpenGL widget, Qt composes the whole window for each paint, however small. In software
 * that takes longer than the graph of a small trace.
 */
#include "graph_tuning.hpp"

#include <QCoreApplication>
#include <QLabel>
#include <QScopedValueRollback>

#include "stock.hpp"

namespace {

/* From the canvas up to the window: each asks its parent's layout in an event of its own. */
constexpr int LAYOUT_LEVELS = 4;

class SinglePaint : public QObject {
public:
	explicit SinglePaint(QMainWindow *window)
		: QObject(window), _stock(window), _markerLabels(_stock.markerLabels())
	{
		/* Their widths are fixed already. Now a new text asks for no new layout. */
		for (QLabel *label : std::as_const(_markerLabels))
			label->setFixedHeight(label->sizeHint().height());
		_stock.canvas()->installEventFilter(this);
		window->installEventFilter(this);
	}

protected:
	bool eventFilter(QObject *watched, QEvent *event) override
	{
		const QEvent::Type type = event->type();

		if (type == QEvent::UpdateRequest && watched == _stock.window() &&
		    std::exchange(_resized, false))
			settleLayouts();
		if (watched != _stock.canvas() || type == _passing ||
		    !_stock.canvas()->updatesEnabled())
			return false;
		if (type == QEvent::Resize)
			resize(event);
		else if (type == QEvent::Paint && _passing == QEvent::Resize)
			_stock.makePlots(); /* KernelShark counts on it to measure the labels */
		else if (type == QEvent::Paint)
			paint(event);
		else
			return false;
		return true;
	}

private:
	void pass(QEvent *event)
	{
		const QScopedValueRollback<QEvent::Type> passing(_passing, event->type());

		QCoreApplication::sendEvent(_stock.canvas(), event);
	}

	/* A new plot resizes the canvas, which Qt would paint at once, and again with the window.
	 */
	void resize(QEvent *event)
	{
		pass(event);
		_stock.canvas()->update();
		_resized = true;
	}

	/* Each paint clears the labels of markers that are not set, which would bring another. */
	void paint(QEvent *event)
	{
		QHash<QLabel *, QString> before;

		for (QLabel *label : std::as_const(_markerLabels))
			if (label->updatesEnabled()) {
				before[label] = label->text();
				label->setAttribute(Qt::WA_UpdatesDisabled);
			}
		pass(event);
		for (auto held = before.cbegin(); held != before.cend(); ++held) {
			held.key()->setAttribute(Qt::WA_UpdatesDisabled, false);
			if (held.key()->text() != held.value())
				held.key()->update();
		}
	}

	void settleLayouts() const
	{
		QWidget *scrollArea = _stock.canvas()->parentWidget()->parentWidget();

		for (int level = 0; level < LAYOUT_LEVELS; level++) {
			QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
			/* It shows and hides its bars in a queued call. */
			QCoreApplication::sendPostedEvents(scrollArea, QEvent::MetaCall);
		}
		QCoreApplication::sendPostedEvents(nullptr, QEvent::UpdateLater);
	}

	Stock _stock;
	QList<QLabel *> _markerLabels;
	QEvent::Type _passing = QEvent::None;
	bool _resized = false;
};

} // namespace

void tuneGraph(QMainWindow *window)
{
	new SinglePaint(window);
}
