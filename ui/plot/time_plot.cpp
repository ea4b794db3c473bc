// SPDX-License-Identifier: LGPL-2.1-or-later
#include "time_plot.hpp"

#include <KPlotAxis>
#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include "../colors.hpp"

namespace {

constexpr double MARGIN = 0.08, WHEEL_ZOOM = 0.8, WHEEL_NOTCH = 120;

} // namespace

TimePlot::TimePlot(int lines, bool hasTimeAxis, bool inTicks)
	: _hasTimeAxis(hasTimeAxis), _inTicks(inTicks)
{
	const int line = fontMetrics().height();

	takeColors();
	setAntialiasing(true);
	setObjectToolTipShown(false);
	setFrameShape(NoFrame);
	setLeftPadding(5 * line);
	setRightPadding(2 * line);
	setTopPadding(line / 2);
	setBottomPadding(hasTimeAxis ? 3 * line : line / 2);
	setMinimumHeight(lines * line);
	axis(LeftAxis)->setTickLabelsShown(false);
	axis(BottomAxis)->setTickLabelsShown(false);
}

void TimePlot::takeColors()
{
	setBackgroundColor(palette().color(QPalette::Base));
	setForegroundColor(palette().color(QPalette::Text));
	setGridColor(neutralColor(palette(), 0.1));
	invalidate();
}

void TimePlot::changeEvent(QEvent *event)
{
	if (event->type() == QEvent::PaletteChange)
		takeColors();
	KPlotWidget::changeEvent(event);
}

void TimePlot::setView(TimeRange range, const QVector<int64_t> &markers)
{
	_stale |= !(range == _range);
	_range = {range.from, std::max(range.to, range.from + 1)};
	_markers = markers;
	update();
}

void TimePlot::invalidate()
{
	_stale = true;
	update();
}

int64_t TimePlot::timeAt(int x) const
{
	return _range.from + int64_t(double(_range.to - _range.from) * (x - leftPadding()) /
				     std::max(pixRect().width(), 1));
}

void TimePlot::setValueAxis(Extent values, double minSpan, const QString &label)
{
	if (values.low > values.high)
		values.add(0);

	const double middle = (values.low + values.high) / 2;
	const double half = std::max(values.high - values.low, minSpan) * (0.5 + MARGIN);
	/* KPlotting counts its ticks in doubles, which must be able to tell them apart. */
	const double from = seconds(_range.from), least = std::max(std::abs(from), 1.0) * 1e-12;

	_valueLabel = label;
	setLimits(from, std::max(seconds(_range.to), from + least), middle - half, middle + half);
}

/* KPlotting walks a line pixel by pixel, however far outside the widget it ends. */
void TimePlot::addLine(const QVector<QPointF> &points, const QPen &pen)
{
	auto *line = new KPlotObject(pen.color(), KPlotObject::Lines);

	line->setLinePen(pen);
	for (int i = 0; i < points.size() && points.size() > 1; i++) {
		const QPointF &point = points[i], &neighbour = points[i ? i - 1 : 1];
		const double x = std::clamp(point.x(), seconds(_range.from), seconds(_range.to));
		const double run = neighbour.x() - point.x();

		line->addPoint(
			x, point.y() +
				   (run ? (x - point.x()) * (neighbour.y() - point.y()) / run : 0));
	}
	addPlotObject(line);
}

void TimePlot::paintEvent(QPaintEvent *event)
{
	if (std::exchange(_stale, false)) {
		removeAllPlotObjects();
		rebuild();
	}
	KPlotWidget::paintEvent(event);
}

/* KPlotting's own labels have six digits and a fixed place, too little for times since boot. */
void TimePlot::drawLabels(QPainter *painter) const
{
	const auto label = [](double value, const QList<double> &ticks) {
		const double step = ticks.size() > 1 ? ticks[1] - ticks[0] : 1;
		const int decimals = std::max(0, int(-std::floor(std::log10(step) + 1e-3)));

		return QString::number(std::abs(value) < step / 2 ? 0 : value, 'f', decimals);
	};
	const QList<double> times = axis(BottomAxis)->majorTickMarks();
	const QList<double> values = axis(LeftAxis)->majorTickMarks();
	const QRectF area = pixRect(), limits = dataRect();
	const double line = fontMetrics().height(), gap = line / 3;

	painter->setFont(font());
	painter->setPen(foregroundColor());
	for (const double time : times)
		if (_hasTimeAxis && time >= limits.left() && time <= limits.right())
			painter->drawText(
				QRectF(mapToWidget({time, 0}).x(), area.bottom() + gap, 0, line),
				Qt::AlignCenter | Qt::TextDontClip, label(time, times));
	for (const double value : values)
		if (value >= limits.top() && value <= limits.bottom())
			painter->drawText(QRectF(-gap, mapToWidget({0, value}).y(), 0, 0),
					  Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
					  label(value, values));
	if (_hasTimeAxis)
		painter->drawText(QRectF(0, area.bottom() + line + 2 * gap, area.width(), line),
				  Qt::AlignCenter, _inTicks ? "Time (10⁹ ticks)" : "Time (s)");
	painter->save();
	painter->rotate(-90);
	painter->drawText(QRectF(-area.height(), gap - leftPadding(), area.height(), line),
			  Qt::AlignCenter | Qt::TextDontClip, _valueLabel);
	painter->restore();
}

void TimePlot::drawAxes(QPainter *painter)
{
	const double bottom = pixRect().height();
	QColor selection = palette().color(QPalette::Highlight);

	painter->setPen(QPen(foregroundColor(), 1, Qt::DashLine));
	for (const int64_t time : std::as_const(_markers))
		if (time >= _range.from && time <= _range.to) {
			const double x = mapToWidget({seconds(time), 0}).x();

			painter->drawLine(QLineF(x, 0, x, bottom));
		}
	selection.setAlphaF(0.25);
	if (_dragTo >= 0)
		painter->fillRect(QRectF(_dragFrom - leftPadding(), 0, _dragTo - _dragFrom, bottom),
				  selection);
	KPlotWidget::drawAxes(painter);
	drawLabels(painter);
}

/* With Ctrl, as in the main graph; the wheel alone scrolls the window. */
void TimePlot::wheelEvent(QWheelEvent *event)
{
	if (event->modifiers() != Qt::ControlModifier) {
		event->ignore();
		return;
	}

	const double scale = std::pow(WHEEL_ZOOM, event->angleDelta().y() / WHEEL_NOTCH);
	const int64_t pivot = timeAt(int(event->position().x()));

	Q_EMIT rangeWanted({pivot - int64_t(double(pivot - _range.from) * scale),
			    pivot + int64_t(double(_range.to - pivot) * scale)});
}

void TimePlot::mousePressEvent(QMouseEvent *event)
{
	_dragFrom = event->button() == Qt::LeftButton ? event->pos().x() : -1;
}

void TimePlot::mouseMoveEvent(QMouseEvent *event)
{
	if (_dragFrom < 0)
		return;
	_dragTo = std::max(event->pos().x(), 0);
	update();
}

void TimePlot::mouseReleaseEvent(QMouseEvent *event)
{
	const int from = std::exchange(_dragFrom, -1), to = event->pos().x();

	_dragTo = -1;
	update();
	if (from >= 0 && std::abs(to - from) >= QApplication::startDragDistance())
		Q_EMIT rangeWanted({timeAt(std::min(from, to)), timeAt(std::max(from, to))});
}
