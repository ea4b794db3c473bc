// SPDX-License-Identifier: LGPL-2.1-or-later
/* A plot over the session's time, which zooms and shows the markers as the main graph does. */
#pragma once

#include <KPlotObject>
#include <KPlotWidget>

#include <algorithm>
#include <cmath>

#include "../core.hpp"

class TimePlot : public KPlotWidget {
	Q_OBJECT

public:
	TimePlot(int lines, bool hasTimeAxis, bool inTicks);

	void setView(TimeRange range, const QVector<int64_t> &markers);
	QSize sizeHint() const override { return minimumSize(); }

Q_SIGNALS:
	void rangeWanted(TimeRange range);

protected:
	struct Extent {
		double low = INFINITY, high = -INFINITY;

		void add(double value)
		{
			low = std::min(low, value);
			high = std::max(high, value);
		}
	};

	static double seconds(int64_t time) { return double(time) / 1e9; }
	TimeRange range() const { return _range; }
	int64_t timeAt(int x) const;

	/* Makes the plot's objects for the range, and calls setValueAxis(). Only called before
	 * painting. */
	virtual void rebuild() = 0;
	void invalidate();
	void setValueAxis(Extent values, double minSpan, const QString &label);

	/*
	 * The points in the range and the two beside it, less those that no screen has room for.
	 * `place` gives an item's point; a copy of all those would cost more than a frame.
	 */
	template <typename Item, typename Place>
	QVector<QPointF> inView(const QVector<Item> &items, Place place) const;
	void addLine(const QVector<QPointF> &points, const QPen &pen);

	void drawAxes(QPainter *painter) override;
	void changeEvent(QEvent *event) override;
	void paintEvent(QPaintEvent *event) override;
	void wheelEvent(QWheelEvent *event) override;
	void mousePressEvent(QMouseEvent *event) override;
	void mouseMoveEvent(QMouseEvent *event) override;
	void mouseReleaseEvent(QMouseEvent *event) override;

private:
	void takeColors();
	void drawLabels(QPainter *painter) const;

	bool _hasTimeAxis, _inTicks, _stale = true;
	TimeRange _range = {0, 1};
	QVector<int64_t> _markers;
	QString _valueLabel;
	int _dragFrom = -1, _dragTo = -1;
};

template <typename Item, typename Place>
QVector<QPointF> TimePlot::inView(const QVector<Item> &items, Place place) const
{
	constexpr int MAX_COLUMNS = 400;
	auto first = std::partition_point(items.begin(), items.end(), [&](const Item &item) {
		return place(item).x() < seconds(_range.from);
	});
	auto end = std::partition_point(first, items.end(), [&](const Item &item) {
		return place(item).x() <= seconds(_range.to);
	});
	QVector<QPointF> kept;

	first -= first != items.begin();
	end += end != items.end();

	const ptrdiff_t step = (end - first) / MAX_COLUMNS;

	if (step < 2) {
		std::transform(first, end, std::back_inserter(kept), place);
		return kept;
	}
	for (auto item = first; item < end;) {
		const auto stop = item + std::min<ptrdiff_t>(step, end - item);
		auto lowest = item, highest = item;

		for (Extent seen; item < stop; ++item) {
			const double value = place(*item).y();

			lowest = value < seen.low ? item : lowest;
			highest = value >= seen.high ? item : highest;
			seen.add(value);
		}
		kept << place(*std::min(lowest, highest)) << place(*std::max(lowest, highest));
	}
	return kept << place(end[-1]);
}
