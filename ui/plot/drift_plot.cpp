// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_plot.hpp"

#include <KPlotPoint>
#include <QMouseEvent>
#include <QPainter>

#include <bitset>
#include <map>

#include "../colors.hpp"

namespace {

/* A constant offset shows as a flat line, not as its rounding blown up. */
constexpr double MIN_OFFSET_SPAN = 2000, MIN_PPM_SPAN = 2;
constexpr double SAMPLE_RADIUS = 3, MARK_HEIGHT = 9, MARK_REACH = 6, BAND_OPACITY = 0.22;
constexpr int RATE_STEPS = 64;
constexpr KPlotObject::PointStyle SHAPES[] = {KPlotObject::Circle, KPlotObject::Triangle,
					      KPlotObject::Square};
const QColor BAND_COLOR(0x56b4e9), MARK_COLOR(0xd00000), PROBE_COLOR(0x9467bd);

bool sameCurve(const VcpuDrift &a, const VcpuDrift &b)
{
	return std::equal(a.applied.begin(), a.applied.end(), b.applied.begin(), b.applied.end(),
			  [](const drift_point &x, const drift_point &y) {
				  /* Converting ticks rounds. */
				  return x.time == y.time && std::abs(x.offset - y.offset) <= 1;
			  });
}

QColor translucent(QColor color, double opacity)
{
	color.setAlphaF(opacity);
	return color;
}

using Marks = std::map<int, QVector<QPointF>>; /* by vCPU, in the order of painting */

/*
 * Marks are slow to paint. Of a crowd, only the topmost is kept in each cell of a grid that is
 * about as fine as a mark is wide.
 */
void dropCovered(Marks &marks, const QRectF &area)
{
	constexpr int CROWD = 600, COLUMNS = 128, ROWS = 32;
	const auto step = [](double value, double length, int n) {
		return length > 0 ? std::clamp(int(value / length * n), 0, n - 1) : 0;
	};
	std::bitset<COLUMNS * ROWS> taken;
	const auto isCovered = [&](const QPointF &point) {
		const int cell = step(point.y() - area.top(), area.height(), ROWS) * COLUMNS +
				 step(point.x() - area.left(), area.width(), COLUMNS);
		const bool covered = taken[cell];

		taken.set(cell);
		return covered;
	};
	qsizetype n = 0;

	for (const auto &each : marks)
		n += each.second.size();
	for (auto each = marks.rbegin(); n > CROWD && each != marks.rend(); ++each) {
		QVector<QPointF> &points = each->second;

		points.erase(std::remove_if(points.begin(), points.end(), isCovered), points.end());
	}
}

} // namespace

GuestPlot::GuestPlot(const GuestDrift &drift, int lines, bool hasTimeAxis)
	: TimePlot(lines, hasTimeAxis, drift.inTicks), _drift(drift),
	  _sharesCurve(
		  std::all_of(drift.vcpus.begin(), drift.vcpus.end(), [&](const VcpuDrift &each) {
			  return sameCurve(each, drift.vcpus.first());
		  }))
{
}

void GuestPlot::setVcpuShown(int vcpu, bool shown)
{
	if (shown)
		_hidden.remove(vcpu);
	else
		_hidden.insert(vcpu);
	invalidate();
}

QVector<int> GuestPlot::curveVcpus() const
{
	QVector<int> vcpus;

	for (int vcpu = 0; vcpu < _drift.vcpus.size(); vcpu++)
		if (!_hidden.contains(vcpu) && !(_sharesCurve && !vcpus.isEmpty()))
			vcpus << vcpu;
	return vcpus;
}

QPen GuestPlot::curvePen(int vcpu) const
{
	/* Qt strokes anything wider than a pixel many times more slowly. */
	return {_sharesCurve ? foregroundColor() : seriesColor(vcpu), 1};
}

OffsetPlot::OffsetPlot(const GuestDrift &drift) : GuestPlot(drift, 15, false)
{
	setObjectName("offset");
	setTopPadding(fontMetrics().height() * 3 / 2);
}

void OffsetPlot::setDriftRemoved(bool removed)
{
	_driftRemoved = removed;
	invalidate();
}

double OffsetPlot::residual(int64_t time, int64_t offset) const
{
	const double trend =
		_driftRemoved ? _drift.driftPpm * 1e-6 * double(time - _drift.pivot.time) : 0;
	int64_t change;

	/* Subtracting before converting keeps the nanoseconds of a large offset. */
	if (__builtin_sub_overflow(offset, _drift.pivot.offset, &change))
		return double(offset) - double(_drift.pivot.offset) - trend;
	return double(change) - trend;
}

QVector<QPointF> OffsetPlot::curve(const QVector<drift_point> &points) const
{
	return inView(points, [this](const drift_point &point) {
		return QPointF(seconds(point.time), residual(point.time, point.offset));
	});
}

void OffsetPlot::findBands(Extent &extent)
{
	_bands.clear();
	for (const QVector<drift_span> &band : std::as_const(_drift.bands))
		for (int first = 0, end = 0; first < band.size(); first = end + 1) {
			QVector<drift_point> lows, highs;

			for (end = first; end < band.size() && band[end].claimed; end++) {
				lows.append({band[end].time, band[end].low});
				highs.append({band[end].time, band[end].high});
			}

			QVector<QPointF> outline = curve(highs);

			std::reverse(outline.begin(), outline.end());
			outline += curve(lows);
			_bands << outline;

			/* It flares where the guest is quiet, which must not flatten the rest. */
			std::sort(outline.begin(), outline.end(),
				  [](const QPointF &a, const QPointF &b) { return a.y() < b.y(); });
			if (!outline.isEmpty() && band[first].time <= range().to &&
			    band[end - 1].time >= range().from) {
				extent.add(outline[outline.size() / 10].y());
				extent.add(outline[outline.size() - 1 - outline.size() / 10].y());
			}
		}
}

void OffsetPlot::rebuild()
{
	static const struct {
		double size;
		const char *name, *ticksName;
	} units[] = {{1e9, "s", "10⁹ ticks"}, {1e6, "ms", "10⁶ ticks"}, {1e3, "µs", "10³ ticks"}};
	const auto isInside = [this](double x) {
		return x >= seconds(range().from) && x <= seconds(range().to);
	};
	Extent extent;

	for (const int vcpu : curveVcpus())
		addLine(curve(_drift.vcpus[vcpu].applied), curvePen(vcpu));
	for (const KPlotObject *object : plotObjects())
		for (const KPlotPoint *point : object->points())
			extent.add(point->y());

	Marks samples;

	for (int vcpu = 0; vcpu < _drift.vcpus.size(); vcpu++) {
		if (_hidden.contains(vcpu))
			continue;

		QVector<QPointF> &points = samples[vcpu];

		for (const QPointF &point : curve(_drift.vcpus[vcpu].samples))
			if (isInside(point.x())) {
				points << point;
				extent.add(point.y());
			}
	}
	dropCovered(samples, QRectF(QPointF(seconds(range().from), extent.low),
				    QPointF(seconds(range().to), extent.high)));
	for (const auto &[vcpu, points] : samples) {
		auto *marks = new KPlotObject(seriesColor(vcpu), KPlotObject::Points, SAMPLE_RADIUS,
					      SHAPES[vcpu % std::size(SHAPES)]);

		marks->setPen(Qt::NoPen);
		for (const QPointF &point : points)
			marks->addPoint(point);
		addPlotObject(marks);
	}
	findBands(extent);
	for (const drift_span &probe : std::as_const(_drift.probes))
		if (isInside(seconds(probe.time))) {
			extent.add(residual(probe.time, probe.low));
			extent.add(residual(probe.time, probe.high));
		}

	const auto *unit =
		std::find_if(std::begin(units), std::end(units) - 1, [&](const auto &each) {
			return extent.high - extent.low >= 2 * each.size;
		});

	_unit = unit->size;
	for (const KPlotObject *object : plotObjects())
		for (KPlotPoint *point : object->points())
			point->setY(point->y() / _unit);
	setValueAxis({extent.low / _unit, extent.high / _unit}, MIN_OFFSET_SPAN / _unit,
		     QString(_driftRemoved ? "Offset less drift (%1)" : "Offset change (%1)")
			     .arg(_drift.inTicks ? unit->ticksName : unit->name));
}

void OffsetPlot::drawProbes(QPainter *painter) const
{
	painter->setPen(PROBE_COLOR);
	painter->setBrush(PROBE_COLOR);
	for (const drift_span &probe : _drift.probes) {
		const auto place = [&](int64_t offset) {
			return mapToWidget(
				{seconds(probe.time), residual(probe.time, offset) / _unit});
		};

		if (probe.time < range().from || probe.time > range().to)
			continue;
		painter->drawLine(place(probe.low), place(probe.high));
		painter->drawEllipse(place(probe.offset), SAMPLE_RADIUS, SAMPLE_RADIUS);
	}
}

QPoint OffsetPlot::markPosition(int64_t time) const
{
	return {leftPadding() + qRound(mapToWidget({seconds(time), 0}).x()),
		topPadding() + pixRect().height() - int(MARK_HEIGHT) / 2};
}

void OffsetPlot::drawMarks(QPainter *painter) const
{
	for (int vcpu = 0; vcpu < _drift.vcpus.size(); vcpu++) {
		int last = -1;

		for (const int64_t time : _drift.vcpus[vcpu].offenders) {
			if (_hidden.contains(vcpu) || time < range().from || time > range().to)
				continue;

			const int x = markPosition(time).x() - leftPadding();

			if (x != std::exchange(last, x))
				painter->fillRect(QRectF(x - 1, pixRect().height() - MARK_HEIGHT, 2,
							 MARK_HEIGHT),
						  MARK_COLOR);
		}
	}
}

void OffsetPlot::drawKey(QPainter *painter) const
{
	const double line = fontMetrics().height(), y = -line * 0.8;
	const auto any = [this](auto member) {
		return std::any_of(
			_drift.vcpus.begin(), _drift.vcpus.end(),
			[member](const VcpuDrift &vcpu) { return !(vcpu.*member).isEmpty(); });
	};
	double x = 0;
	const auto entry = [&](bool present, const QString &name, const QColor &color,
			       QSizeF symbol, double radius) {
		if (!present)
			return;
		painter->setPen(Qt::NoPen);
		painter->setBrush(color);
		painter->drawRoundedRect(QRectF(QPointF(x, y - symbol.height() / 2), symbol),
					 radius, radius);
		x += symbol.width() + line / 4;
		painter->setPen(foregroundColor());
		painter->drawText(QRectF(x, y, 0, 0), Qt::AlignVCenter | Qt::TextDontClip, name);
		x += fontMetrics().horizontalAdvance(name) + line;
	};
	const QSizeF dot(2 * SAMPLE_RADIUS, 2 * SAMPLE_RADIUS);

	entry(any(&VcpuDrift::samples), "recorded samples", seriesColor(0), dot, SAMPLE_RADIUS);
	entry(any(&VcpuDrift::applied), "applied", curvePen(0).color(), {line, 1.5}, 0);
	entry(!_drift.bands.isEmpty(), "allowed by the events",
	      translucent(BAND_COLOR, BAND_OPACITY), {line, line / 2}, 0);
	entry(!_drift.probes.isEmpty(), "vsock, with bounds", PROBE_COLOR, dot, SAMPLE_RADIUS);
	entry(any(&VcpuDrift::offenders), "event outside", MARK_COLOR, {2, MARK_HEIGHT}, 0);
}

void OffsetPlot::drawAxes(QPainter *painter)
{
	const QRectF area = pixRect();

	painter->save();
	painter->setPen(Qt::NoPen);
	painter->setBrush(translucent(BAND_COLOR, BAND_OPACITY));
	painter->setRenderHint(QPainter::Antialiasing, false);
	for (QPolygonF band : std::as_const(_bands)) {
		/* Qt's SVG writer ignores clipping. */
		for (QPointF &point : band) {
			point = mapToWidget({point.x(), point.y() / _unit});
			point = {std::clamp(point.x(), 0.0, area.width()),
				 std::clamp(point.y(), 0.0, area.height())};
		}
		painter->drawPolygon(band);
	}
	painter->setRenderHint(QPainter::Antialiasing);
	drawProbes(painter);
	drawMarks(painter);
	drawKey(painter);
	painter->restore();
	TimePlot::drawAxes(painter);
}

void OffsetPlot::mouseDoubleClickEvent(QMouseEvent *event)
{
	const int64_t clicked = timeAt(event->pos().x());
	int64_t nearest = 0, reach = timeAt(event->pos().x() + int(MARK_REACH)) - clicked;
	int chosen = -1;

	for (int vcpu = 0; vcpu < _drift.vcpus.size(); vcpu++)
		for (const int64_t time : std::as_const(_drift.vcpus[vcpu].offenders))
			if (!_hidden.contains(vcpu) && std::abs(time - clicked) <= reach) {
				reach = std::abs(time - clicked);
				nearest = time;
				chosen = vcpu;
			}
	if (chosen >= 0)
		Q_EMIT eventWanted(_drift.machine, chosen, nearest);
}

/* Over steps long enough that an offset's rounding does not show. */
RatePlot::RatePlot(const GuestDrift &drift) : GuestPlot(drift, 8, true)
{
	setObjectName("rate");
	for (const VcpuDrift &vcpu : drift.vcpus) {
		const QVector<drift_point> &points = vcpu.applied;
		const int64_t step =
			points.isEmpty() ? 0
					 : (points.last().time - points.first().time) / RATE_STEPS;
		QVector<QPointF> rates;

		for (int from = 0, to = 1; to < points.size(); to++) {
			const int64_t run = points[to].time - points[from].time;

			if (run <= step)
				continue;

			const double ppm = 1e6 * (double(points[to].offset - points[from].offset)) /
					   double(run);

			if (!from)
				rates << QPointF(seconds(points[from].time), ppm);
			rates << QPointF(seconds(points[to].time - run / 2), ppm);
			from = to;
		}
		if (!rates.isEmpty())
			rates << QPointF(seconds(points.last().time), rates.last().y());
		_rates << rates;
	}
}

void RatePlot::rebuild()
{
	Extent extent;

	for (const int vcpu : curveVcpus()) {
		const QVector<QPointF> rates =
			inView(_rates[vcpu], [](const QPointF &point) { return point; });

		addLine(rates, curvePen(vcpu));
		for (const QPointF &rate : rates)
			extent.add(rate.y());
	}
	setValueAxis(extent, MIN_PPM_SPAN, "Drift (ppm)");
}
