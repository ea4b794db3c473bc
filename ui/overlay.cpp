// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overlay.hpp"

#include <GL/gl.h>

#include <QRegion>

#include <KsCmakeDef.hpp>
#include <KsPlugins.hpp>

#include "colors.hpp"

namespace {

constexpr float SHADE_OPACITY = 0.6F, UNTRACED_OPACITY = 0.85F, CAPTION_SIZE = 13, CAPTION_X = 16;
constexpr float MIN_SHADED_SHARE = 0.4F;
constexpr QRgb GAP_GROUND = 0xffffff, GAP_STRIPE = 0xb00020;
constexpr int GAP_PERIOD = 8, GAP_STRIPE_WIDTH = 2, GAP_MIN_WIDTH = 3, GAP_BAND_HEIGHT = 6;

/* KernelShark's own shapes are opaque, and one for each bin would be slow. */
class Shading : public KsPlot::PlotObject {
public:
	Shading(int top, int bottom) : _top(top), _bottom(bottom) {}

	void addColumn(int x, const QColor &color, float opacity)
	{
		_columns.push_back({x, color, opacity});
	}

private:
	struct Column {
		int x;
		QColor color;
		float opacity;
	};

	void _draw(const KsPlot::Color &, float) const override
	{
		glPushAttrib(GL_COLOR_BUFFER_BIT | GL_ENABLE_BIT);
		glEnable(GL_BLEND);
		glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
		glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_FALSE);
		glDisable(GL_POLYGON_SMOOTH);
		for (const Column &column : _columns) {
			glColor4f(float(column.color.redF()), float(column.color.greenF()),
				  float(column.color.blueF()), column.opacity);
			glRecti(column.x, _top, column.x + 1, _bottom);
		}
		glPopAttrib();
	}

	int _top, _bottom;
	std::vector<Column> _columns;
};

/* Stripes, whose slope stays the same from one gap to the next. */
class Hatching : public KsPlot::PlotObject {
public:
	void add(const QRect &area) { _areas += area; }

private:
	void _draw(const KsPlot::Color &, float) const override
	{
		glPushAttrib(GL_ENABLE_BIT);
		glDisable(GL_POLYGON_SMOOTH);
		glBegin(GL_QUADS);
		for (const QRect &area : _areas) {
			fill(area, GAP_GROUND);
			for (int y = area.top(); y <= area.bottom(); y++)
				for (int x = area.left() - (area.left() + y) % GAP_PERIOD;
				     x <= area.right(); x += GAP_PERIOD)
					fill(QRect(x, y, GAP_STRIPE_WIDTH, 1) & area, GAP_STRIPE);
		}
		glEnd();
		glPopAttrib();
	}

	static void fill(const QRect &area, QRgb color)
	{
		const int right = area.x() + area.width(), bottom = area.y() + area.height();

		glColor3ub(qRed(color), qGreen(color), qBlue(color));
		glVertex2i(area.x(), area.y());
		glVertex2i(right, area.y());
		glVertex2i(right, bottom);
		glVertex2i(area.x(), bottom);
	}

	QRegion _areas;
};

/* The font has the printable ASCII characters only. */
QByteArray drawable(const QString &text)
{
	QByteArray bytes = text.toLatin1();

	std::replace_if(
		bytes.begin(), bytes.end(), [](char c) { return !g_ascii_isprint(c); }, '?');
	return bytes;
}

class Caption : public KsPlot::PlotObject {
public:
	Caption(const QString &text, int y) : _text(drawable(text)), _y(y) {}

private:
	void _draw(const KsPlot::Color &color, float) const override
	{
		static ksplot_font font;
		static const bool hasFont = ksplot_init_font(&font, CAPTION_SIZE, TT_FONT_FILE);

		if (hasFont)
			ksplot_print_text(&font, color.color_c_ptr(), CAPTION_X, float(_y),
					  _text.constData());
	}

	QByteArray _text;
	int _y;
};

/* The vCPU that the plot shows at that time, if any: a task's is the one it is on or waits for. */
const vcpu *vcpuShown(const QVector<const vcpu *> &vcpus, const Plot &plot, int64_t time)
{
	stall found;

	for (const vcpu *each : vcpus)
		if (plot.type & KSHARK_CPU_DRAW
			    ? each->number == plot.id
			    : timeline_task_at(each->tasks, time) == plot.id ||
				      (stall_at(each, time, &found) && found.guest_pid == plot.id))
			return each;
	return nullptr;
}

struct Loss {
	int state;   /* that took most */
	float share; /* of the bin; 0 if it is too little to see */
};

Loss lossIn(const vcpu *which, TimeRange bin)
{
	const state_times times = vm_thread_times(which->thread, bin.from, bin.to);
	const float share = float(state_times_sum(&times, STATES_LOST)) / float(bin.to - bin.from);
	int most = STATE_KERNEL;

	for (int state = 0; state < N_STATES; state++)
		if (state_in(state, STATES_LOST) && times.ns[state] > times.ns[most])
			most = state;
	return {most, share >= MIN_SHADED_SHARE ? share : 0};
}

/*
 * The stock plugin missed_events flags only the end of a gap, and only when zoomed in. The CPU that
 * lost events may not be plotted, and any task may have run on it, so other plots get a band.
 */
Hatching *hatchingOf(const QVector<dat_loss> &losses, const KsCppArgV *canvas, const Plot &plot)
{
	const KsPlot::Graph *graph = canvas->_graph;
	const kshark_trace_histo *histo = canvas->_histo;
	const int64_t shift = Stock::timeOffset(plot.stream);
	const TimeRange visible = {histo->min - shift, histo->max - shift};
	const auto binOf = [&](int64_t time) {
		const int64_t within = std::clamp(time, visible.from, visible.to) - visible.from;

		return int(std::min<int64_t>(within / histo->bin_size, graph->size() - 1));
	};
	std::vector<int> heights(graph->size());
	auto *hatching = new Hatching;

	for (const dat_loss &loss : losses) {
		const bool isOwn = (plot.type & KSHARK_CPU_DRAW) && plot.id == loss.cpu;
		const int last = binOf(loss.until);

		if (loss.until <= visible.from || loss.from > visible.to)
			continue;
		for (int bin = std::max(std::min(binOf(loss.from), last + 1 - GAP_MIN_WIDTH), 0);
		     bin <= last; bin++)
			heights[bin] =
				std::max(heights[bin], isOwn ? graph->height() : GAP_BAND_HEIGHT);
	}
	for (int bin = 0; bin < graph->size(); bin++)
		if (heights[bin])
			hatching->add({graph->bin(bin)._base.x(), graph->base() - graph->height(),
				       1, heights[bin]});
	return hatching;
}

} // namespace

void Overlay::mendLabel(kshark_cpp_argv *argv, const Plot &plot)
{
	g_autofree char *name =
		plot.type & KSHARK_TASK_DRAW ? kshark_comm_from_pid(plot.stream, plot.id) : nullptr;

	if (name)
		KS_ARGV_TO_CPP(argv)->_graph->setLabelText(
			drawable(QString::fromUtf8(name) + '-' + QString::number(plot.id))
				.toStdString());
}

void Overlay::draw(kshark_cpp_argv *argv, const Plot &plot, bool hasRoomAbove) const
{
	const KsCppArgV *canvas = KS_ARGV_TO_CPP(argv);
	const KsPlot::Graph *graph = canvas->_graph;
	const int index = snapshot.machineOfStream(plot.stream);

	if (index < 0 || !graph->size())
		return;
	if (snapshot.losses.contains(plot.stream))
		canvas->_shapes->push_front(hatchingOf(snapshot.losses[plot.stream], canvas, plot));
	if (snapshot.machines.size() < 2)
		return;

	const LoadedMachine &loaded = snapshot.machines[index];
	const int top = graph->base() - graph->height();
	QVector<const vcpu *> vcpus;

	if (hasRoomAbove)
		canvas->_shapes->push_front(new Caption(loaded.name, top - 3));
	if (loaded.host < 0 || !loaded.isAligned)
		return;
	for (int i = 0; analysis && i < analysis->nVcpus(); i++)
		if (analysis->vcpuAt(i)->tasks &&
		    analysis->machineIndex(analysis->vcpuAt(i)->guest_machine) == index)
			vcpus << analysis->vcpuAt(i);

	auto *shading = new Shading(top, graph->base());

	for (int bin = 0; bin < graph->size(); bin++) {
		const int64_t from = ksmodel_bin_ts(canvas->_histo, bin) - timeShift;
		const TimeRange span = {from, from + canvas->_histo->bin_size};
		const int x = graph->bin(bin)._base.x();

		/* KernelShark draws a guest's last task as running for ever after its recording
		 * ends. */
		if (from > loaded.traced.to && !Stock::timeOffset(plot.stream)) {
			shading->addColumn(x, Qt::white, UNTRACED_OPACITY);
		} else if (const vcpu *which =
				   vcpuShown(vcpus, plot, from + canvas->_histo->bin_size / 2)) {
			if (const Loss loss = lossIn(which, span); loss.share > 0)
				shading->addColumn(x, stateColor(loss.state, {}),
						   SHADE_OPACITY * loss.share);
		}
	}
	canvas->_shapes->push_front(shading);
}

bool Overlay::shadesAnything(TimeRange visible, int nBins) const
{
	const int64_t size = std::max<int64_t>((visible.to - visible.from) / nBins, 1);

	for (int i = 0; analysis && i < analysis->nVcpus(); i++)
		for (int64_t from = visible.from - timeShift;
		     analysis->vcpuAt(i)->tasks && from < visible.to - timeShift; from += size)
			if (lossIn(analysis->vcpuAt(i), {from, from + size}).share > 0)
				return true;
	return false;
}
