// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lanes over time: each vCPU's states, and which vCPU and guest task held each host CPU. */
#pragma once

#include <QWidget>

#include "../analysis.hpp"

class Lanes : public QWidget {
	Q_OBJECT

public:
	Lanes();

	void setAnalysis(const std::shared_ptr<Analysis> &analysis);
	void setView(TimeRange range, const QVector<int64_t> &markers);

	QSize sizeHint() const override;

Q_SIGNALS:
	void momentActivated(const vcpu *which, qint64 time);

protected:
	bool event(QEvent *event) override;
	void paintEvent(QPaintEvent *event) override;
	void mouseDoubleClickEvent(QMouseEvent *event) override;

private:
	struct Lane {
		QString label;
		const vcpu *states; /* null for a host CPU's lane */
		const vm_host *host;
		int cpu;
	};

	/* Who held a CPU in the middle of a column: a vCPU, or a task that one was waiting for. */
	struct Holder {
		int vcpuIndex = -1;
		int32_t task = TASK_UNKNOWN;
		bool isVcpu = false;

		bool operator==(const Holder &other) const
		{
			return isVcpu == other.isVcpu && task == other.task &&
			       (!isVcpu || vcpuIndex == other.vcpuIndex);
		}
	};

	int laneHeight() const { return fontMetrics().height() + 2; }
	QRect laneRect(int lane) const;
	int nColumns() const;
	int64_t timeAt(double column) const;
	int64_t timeUnder(const QPoint &point) const;
	QVector<Holder> holders(const Lane &lane, const QVector<QVector<moment>> &moments) const;
	const vcpu *vcpuAt(const QPoint &point) const;
	void paintStates(QPainter &painter, const QRect &area, const vcpu *which,
			 QVector<moment> *moments) const;
	void paintHolders(QPainter &painter, const QRect &area,
			  const QVector<Holder> &columns) const;

	std::shared_ptr<Analysis> _analysis;
	QVector<Lane> _lanes;
	int _labelWidth = 0;
	TimeRange _range = {0, 0};
	QVector<int64_t> _markers;
};

/* The states' colours, named. */
class Legend : public QWidget {
public:
	Legend();

	bool hasHeightForWidth() const override { return true; }
	int heightForWidth(int width) const override { return lay(width, nullptr); }
	void setStates(unsigned states);

protected:
	void paintEvent(QPaintEvent *event) override;

private:
	/* Returns the height. */
	int lay(int width, QPainter *painter) const;

	unsigned _states = 0;
};
