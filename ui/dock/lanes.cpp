// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lanes.hpp"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

#include "../colors.hpp"
#include "figures.hpp"

namespace {

constexpr int PADDING = 4, MAX_LABEL_CHARACTERS = 18;
/* In pixels. Each column of each lane costs a search. */
constexpr int COLUMN = 2;

} // namespace

Lanes::Lanes()
{
	setObjectName("lanes");
	setAccessibleName("vCPU states and host CPUs over time");
	setAutoFillBackground(true);
	setBackgroundRole(QPalette::Base);
}

void Lanes::setAnalysis(const std::shared_ptr<Analysis> &analysis)
{
	QSet<const vm_host *> hosts;

	_analysis = analysis;
	_lanes.clear();
	for (int i = 0; analysis && i < analysis->nVcpus(); i++) {
		const vcpu *each = analysis->vcpuAt(i);

		_lanes.append({shown(each->guest) + " vCPU " + QString::number(each->number), each,
			       each->host, 0});
	}
	for (const Lane &lane : QVector<Lane>(_lanes)) {
		const auto *host = static_cast<const machine *>(lane.states->host_machine);

		if (hosts.contains(lane.host) || !vm_host_tells(lane.host, STATE_BIT(STATE_GUEST)))
			continue;
		hosts << lane.host;
		for (int cpu = 0; cpu < host->file->n_cpus; cpu++) {
			bool used = false;

			ptr_array_for_each(const vm_thread, thread, lane.host->threads)
				used |= dat_tasks_ran_on(host->tasks, thread->tid, cpu);
			if (used)
				_lanes.append({shown(host->name) + " CPU " + QString::number(cpu),
					       nullptr, lane.host, cpu});
		}
	}
	_labelWidth = 0;
	for (const Lane &lane : std::as_const(_lanes))
		_labelWidth = std::max(_labelWidth, fontMetrics().horizontalAdvance(lane.label));
	_labelWidth =
		std::min(_labelWidth, MAX_LABEL_CHARACTERS * fontMetrics().averageCharWidth()) +
		2 * PADDING;
	setMinimumHeight(sizeHint().height());
	update();
}

void Lanes::setView(TimeRange range, const QVector<int64_t> &markers)
{
	_range = range;
	_markers = markers;
	update();
}

QSize Lanes::sizeHint() const
{
	return {2 * _labelWidth, int(_lanes.size()) * laneHeight() + 2};
}

int Lanes::nColumns() const
{
	return std::max((width() - _labelWidth - PADDING) / COLUMN, 1);
}

QRect Lanes::laneRect(int lane) const
{
	return {_labelWidth, 2 + lane * laneHeight(), nColumns() * COLUMN, laneHeight() - 2};
}

int64_t Lanes::timeAt(double column) const
{
	return _range.from + int64_t(double(_range.to - _range.from) * column / nColumns());
}

int64_t Lanes::timeUnder(const QPoint &point) const
{
	return timeAt(std::floor(double(point.x() - _labelWidth) / COLUMN));
}

/*
 * Each column stacks the time that it covers, so that nothing short is dropped or blown up. The
 * moments at which the columns start are taken on the way, while their intervals are in the cache.
 */
void Lanes::paintStates(QPainter &painter, const QRect &area, const vcpu *which,
			QVector<moment> *moments) const
{
	const int columns = nColumns();
	QImage image(columns, area.height(), QImage::Format_RGB32);
	auto *pixels = reinterpret_cast<QRgb *>(image.bits());
	const TimeRange traced = _analysis->clipped(_range);
	state_times before = vm_thread_times_until(which->thread, _range.from);
	QRgb colors[N_STATES];

	for (int state = 0; state < N_STATES; state++)
		colors[state] = stateColor(state, palette()).rgb();
	image.fill(palette().color(QPalette::Base));
	for (int x = 0; x < columns; x++) {
		const int64_t from = timeAt(x), to = timeAt(x + 1);

		if (moments)
			moments->append(moment_at(which, from));

		const state_times until = vm_thread_times_until(which->thread, to);
		const double scale =
			to < traced.from || from > traced.to
				? 0
				: area.height() / double(std::max<int64_t>(to - from, 1));
		double filled = 0;
		int y = 0;

		for (const vm_state state : STACKED_STATES) {
			filled += double(until.ns[state] - before.ns[state]) * scale;
			for (; y < std::min(qRound(filled), area.height()); y++)
				pixels[(area.height() - 1 - y) * columns + x] = colors[state];
		}
		before = until;
	}
	painter.drawImage(area, image);
}

QVector<Lanes::Holder> Lanes::holders(const Lane &lane,
				      const QVector<QVector<moment>> &moments) const
{
	QVector<Holder> columns(nColumns());

	for (int i = 0; i < moments.size(); i++)
		for (int x = 0; _analysis->vcpuAt(i)->host == lane.host && x < columns.size();
		     x++) {
			const moment &then = moments[i][x];

			if (then.host_cpu != lane.cpu)
				continue;
			if (state_in(then.state, STATES_ON_CPU))
				columns[x] = {i, then.guest_pid, true};
			else if (then.holder > 0 && !columns[x].isVcpu)
				columns[x] = {i, then.holder, false};
		}
	return columns;
}

void Lanes::paintHolders(QPainter &painter, const QRect &area, const QVector<Holder> &columns) const
{
	for (int x = 0, end = 0; x < columns.size(); x = end) {
		const Holder &holder = columns[x];

		while (end < columns.size() && columns[end] == holder)
			end++;
		if (holder.vcpuIndex < 0)
			continue;

		const QRect box(area.left() + x * COLUMN, area.top(), (end - x) * COLUMN,
				area.height());
		const vcpu *which = _analysis->vcpuAt(holder.vcpuIndex);

		painter.fillRect(box,
				 holder.isVcpu ? seriesColor(holder.vcpuIndex) : QColor(0x666666));
		if (box.width() < 3 * box.height())
			continue;

		QString label =
			holder.isVcpu ? _lanes[holder.vcpuIndex].label
				      : shown(dat_tasks_last_name(which->host_names, holder.task));

		if (holder.isVcpu && holder.task != TASK_UNKNOWN)
			label += " > " + shown(vcpu_guest_task_name(which, holder.task));
		painter.setPen(Qt::white);
		painter.drawText(box, Qt::AlignCenter,
				 fontMetrics().elidedText(label, Qt::ElideLeft, box.width()));
	}
}

void Lanes::paintEvent(QPaintEvent *event)
{
	QPainter painter(this);
	const int nVcpus = _analysis ? _analysis->nVcpus() : 0;
	const bool showsHolders = laneRect(nVcpus).top() <= event->rect().bottom();
	QVector<QVector<moment>> moments(nVcpus);

	for (int i = 0; i < _lanes.size() && _range.from < _range.to; i++) {
		const QRect area = laneRect(i);
		const Lane &lane = _lanes[i];

		if (area.bottom() < event->rect().top() || area.top() > event->rect().bottom())
			continue;
		painter.setPen(palette().color(QPalette::Text));
		painter.drawText(QRect(PADDING, area.top(), _labelWidth, area.height()),
				 Qt::AlignVCenter,
				 fontMetrics().elidedText(lane.label, Qt::ElideMiddle,
							  _labelWidth - PADDING));
		if (lane.states) {
			painter.fillRect(0, area.top(), PADDING - 1, area.height(), seriesColor(i));
			paintStates(painter, area, lane.states,
				    showsHolders ? &moments[i] : nullptr);
			continue;
		}
		for (int each = 0; each < nVcpus; each++)
			for (int x = int(moments[each].size()); x < nColumns(); x++)
				moments[each] << moment_at(_analysis->vcpuAt(each), timeAt(x));
		paintHolders(painter, area, holders(lane, moments));
	}
	painter.setPen(palette().color(QPalette::Text));
	for (const int64_t time : std::as_const(_markers))
		if (time >= _range.from && time <= _range.to && _range.from < _range.to) {
			const int x = _labelWidth +
				      int(double(time - _range.from) /
					  double(_range.to - _range.from) * laneRect(0).width());

			painter.drawLine(x, 0, x, height());
		}
}

/* On a host CPU's lane: the vCPU that ran there, or else one that was waiting for it. */
const vcpu *Lanes::vcpuAt(const QPoint &point) const
{
	const int index = point.y() / laneHeight();
	const vcpu *found = nullptr;

	if (index >= _lanes.size() || point.x() < _labelWidth)
		return nullptr;
	if (_lanes[index].states)
		return _lanes[index].states;
	ptr_array_for_each(const vcpu, each, _analysis->vcpus()) {
		const moment then = moment_at(each, timeUnder(point));

		if (each->host == _lanes[index].host && then.host_cpu == _lanes[index].cpu &&
		    (!found || state_in(then.state, STATES_ON_CPU)))
			found = each;
	}
	return found;
}

bool Lanes::event(QEvent *event)
{
	if (event->type() != QEvent::ToolTip)
		return QWidget::event(event);

	const auto *help = static_cast<QHelpEvent *>(event);
	const int64_t time = timeUnder(help->pos());

	if (const vcpu *which = vcpuAt(help->pos()))
		QToolTip::showText(help->globalPos(),
				   plainToolTip(_analysis->time(time) + '\n' +
						momentText(*_analysis, which, time)),
				   this);
	else
		QToolTip::hideText();
	return true;
}

void Lanes::mouseDoubleClickEvent(QMouseEvent *event)
{
	if (const vcpu *which = vcpuAt(event->pos()))
		Q_EMIT momentActivated(which, timeUnder(event->pos()));
}

Legend::Legend()
{
	QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);

	policy.setHeightForWidth(true);
	setSizePolicy(policy);
	setObjectName("legend");
}

void Legend::setStates(unsigned states)
{
	_states = states;
	updateGeometry();
	update();
}

int Legend::lay(int width, QPainter *painter) const
{
	static const QMap<int, QString> shortNames = {
		{STATE_KERNEL, "host kernel"}, {STATE_USER, "VMM"}, {STATE_POLLING, "polling"}};
	const int line = fontMetrics().height(), swatch = line * 2 / 3;
	QPoint at;

	for (const vm_state state : STACKED_STATES) {
		const QString name = shortNames.value(state, vm_state_name(state));
		const int length = swatch + PADDING + fontMetrics().horizontalAdvance(name);

		if (!state_in(state, _states))
			continue;
		if (at.x() && at.x() + length > width)
			at = {0, at.y() + line};
		if (painter) {
			painter->fillRect(at.x(), at.y() + (line - swatch) / 2, swatch, swatch,
					  stateColor(state, palette()));
			painter->drawText(QRect(at.x() + swatch + PADDING, at.y(), length, line),
					  name);
		}
		at.rx() += length + 2 * PADDING;
	}
	return _states ? at.y() + line : 0;
}

void Legend::paintEvent(QPaintEvent *)
{
	QPainter painter(this);

	lay(width(), &painter);
}
