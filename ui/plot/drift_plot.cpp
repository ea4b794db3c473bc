// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_plot.hpp"

#include <KPlotAxis>
#include <KPlotObject>
#include <QPainter>

#include <cmath>

namespace {

constexpr double NSEC_PER_SEC = 1e9;
/* A constant offset shows as a flat line, not as its rounding blown up. */
constexpr double MIN_OFFSET_SPAN = 2000;
constexpr double MARGIN = 0.06;
constexpr int MAX_COLUMNS = 2000;
constexpr double SAMPLE_RADIUS = 3.5;

/* Okabe and Ito's colours, which stay apart for colour-blind readers. */
constexpr QRgb COLORS[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x777777};
constexpr KPlotObject::PointStyle SHAPES[] = {KPlotObject::Circle, KPlotObject::Triangle,
					      KPlotObject::Square};

struct Extent {
	double low = INFINITY, high = -INFINITY;

	void add(double value)
	{
		low = std::min(low, value);
		high = std::max(high, value);
	}

	Extent padded(double minSpan) const
	{
		const double half = std::max(high - low, minSpan) * (0.5 + MARGIN);

		return {(low + high) / 2 - half, (low + high) / 2 + half};
	}
};

/* No screen has room for more than the lowest and highest of each column of points. */
QVector<DriftPoint> thinned(const QVector<DriftPoint> &points)
{
	const int step = int(points.size()) / MAX_COLUMNS;
	QVector<DriftPoint> kept;

	if (step < 2)
		return points;
	for (int i = 0; i < points.size(); i += step) {
		const auto *start = points.begin() + i;
		const auto extremes = std::minmax_element(
			start, start + std::min<int>(step, points.size() - i),
			[](const auto &a, const auto &b) { return a.offset < b.offset; });

		kept << *std::min(extremes.first, extremes.second)
		     << *std::max(extremes.first, extremes.second);
	}
	return kept << points.last();
}

} // namespace

DriftPlot::DriftPlot(const GuestDrift &drift, QWidget *parent) : KPlotWidget(parent), _drift(drift)
{
	const int line = fontMetrics().height();
	QColor grid = palette().color(QPalette::Text);

	grid.setAlphaF(0.12);
	setBackgroundColor(palette().color(QPalette::Base));
	setForegroundColor(palette().color(QPalette::Text));
	setGridColor(grid);
	setShowGrid(true);
	setAntialiasing(true);
	setLeftPadding(5 * line);
	setBottomPadding(3 * line);
	setTopPadding(line);
	setMinimumHeight(14 * line);
	axis(LeftAxis)->setTickLabelsShown(false);
	axis(BottomAxis)->setTickLabelsShown(false);
	chooseUnits();
	rebuild();
}

QColor DriftPlot::vcpuColor(int vcpu)
{
	return COLORS[vcpu % std::size(COLORS)];
}

void DriftPlot::chooseUnits()
{
	static const struct {
		double size;
		const char *name;
	} units[] = {{1e9, "s"}, {1e6, "ms"}, {1e3, "µs"}};
	Extent times, offsets;

	for (const VcpuDrift &vcpu : _drift.vcpus)
		for (const DriftPoint &point : vcpu.samples + vcpu.applied) {
			if (_empty)
				_base.offset = point.offset;
			_empty = false;
			times.add(double(point.time));
			offsets.add(double(point.offset) - double(_base.offset));
		}
	if (_empty)
		return;
	times = times.padded(MIN_OFFSET_SPAN);
	offsets = offsets.padded(MIN_OFFSET_SPAN);

	const auto *unit =
		std::find_if(std::begin(units), std::end(units) - 1, [&](const auto &each) {
			return offsets.high - offsets.low >= 2 * each.size;
		});

	_timeUnit = NSEC_PER_SEC;
	_offsetUnit = _drift.inTicks ? 1 : unit->size;
	_timeLabel = _drift.inTicks ? "Time (10⁹ ticks)" : "Time (s)";
	_offsetLabel = QString("Offset change (%1)").arg(_drift.inTicks ? "ticks" : unit->name);
	setLimits(times.low / _timeUnit, times.high / _timeUnit, offsets.low / _offsetUnit,
		  offsets.high / _offsetUnit);
}

QPointF DriftPlot::place(const DriftPoint &point) const
{
	return {double(point.time) / _timeUnit,
		double(__int128(point.offset) - _base.offset) / _offsetUnit};
}

void DriftPlot::addSeries(const QVector<DriftPoint> &points, int vcpu, bool asLine)
{
	auto *series =
		new KPlotObject(vcpuColor(vcpu), asLine ? KPlotObject::Lines : KPlotObject::Points,
				SAMPLE_RADIUS, SHAPES[vcpu % std::size(SHAPES)]);

	/* vCPUs often share one curve: dashes let the one below show through. */
	series->setLinePen(QPen(vcpuColor(vcpu), 1.6, vcpu % 2 ? Qt::DashLine : Qt::SolidLine));
	for (const DriftPoint &point : thinned(points))
		series->addPoint(place(point));
	addPlotObject(series);
}

void DriftPlot::rebuild()
{
	removeAllPlotObjects();
	for (int vcpu = 0; vcpu < _drift.vcpus.size(); vcpu++)
		if (!_hidden.contains(vcpu)) {
			addSeries(_drift.vcpus[vcpu].applied, vcpu, true);
			addSeries(_drift.vcpus[vcpu].samples, vcpu, false);
		}
	update();
}

void DriftPlot::setVcpuShown(int vcpu, bool shown)
{
	if (shown)
		_hidden.remove(vcpu);
	else
		_hidden.insert(vcpu);
	rebuild();
}

/* KPlotting's own labels have six digits and a fixed place, too little for times since boot. */
void DriftPlot::drawAxes(QPainter *painter)
{
	const auto label = [](double value, const QList<double> &ticks) {
		const double step = ticks.size() > 1 ? ticks[1] - ticks[0] : 1;
		const int decimals = std::max(0, int(-std::floor(std::log10(step) + 1e-6)));

		return QString::number(std::abs(value) < step / 2 ? 0 : value, 'f', decimals);
	};
	const QList<double> times = axis(BottomAxis)->majorTickMarks();
	const QList<double> offsets = axis(LeftAxis)->majorTickMarks();
	const QRectF area = pixRect(), limits = dataRect();
	const double line = fontMetrics().height(), gap = line / 3;

	KPlotWidget::drawAxes(painter);
	painter->setFont(font());
	for (const double time : times)
		if (time >= limits.left() && time <= limits.right())
			painter->drawText(
				QRectF(mapToWidget({time, 0}).x(), area.bottom() + gap, 0, line),
				Qt::AlignCenter | Qt::TextDontClip, label(time, times));
	for (const double offset : offsets)
		if (offset >= limits.top() && offset <= limits.bottom())
			painter->drawText(QRectF(-gap, mapToWidget({0, offset}).y(), 0, 0),
					  Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
					  label(offset, offsets));
	painter->drawText(QRectF(0, area.bottom() + line + 2 * gap, area.width(), line),
			  Qt::AlignCenter, _timeLabel);
	painter->save();
	painter->rotate(-90);
	painter->drawText(QRectF(-area.height(), gap - leftPadding(), area.height(), line),
			  Qt::AlignCenter | Qt::TextDontClip, _offsetLabel);
	painter->restore();
}
