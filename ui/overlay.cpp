// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overlay.hpp"

#include <GL/gl.h>

#include <KsCmakeDef.hpp>
#include <KsPlugins.hpp>

#include "colors.hpp"

namespace {

constexpr float SHADE_OPACITY = 0.6F, UNTRACED_OPACITY = 0.85F, CAPTION_SIZE = 13, CAPTION_X = 16;
constexpr float MIN_SHADED_SHARE = 0.4F;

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

class Caption : public KsPlot::PlotObject {
public:
	Caption(const QString &text, int y) : _text(text.toLatin1()), _y(y)
	{
		/* The font has the printable ASCII characters only. */
		std::replace_if(
			_text.begin(), _text.end(), [](char c) { return !g_ascii_isprint(c); },
			'?');
	}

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

} // namespace

void Overlay::draw(kshark_cpp_argv *argv, const Plot &plot, bool hasRoomAbove) const
{
	const KsCppArgV *canvas = KS_ARGV_TO_CPP(argv);
	const KsPlot::Graph *graph = canvas->_graph;
	const int index = snapshot.machineOfStream(plot.stream);

	if (index < 0 || !graph->size() || snapshot.machines.size() < 2)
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
