// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overlay.hpp"

#include <GL/gl.h>

#include <KsCmakeDef.hpp>
#include <KsPlugins.hpp>

#include "colors.hpp"

namespace {

constexpr float SHADE_OPACITY = 0.6F, UNTRACED_OPACITY = 0.85F, CAPTION_SIZE = 13, CAPTION_X = 16;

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

/* The vCPU that the plot shows at that time, if any. */
const vcpu *vcpuShown(const QVector<const vcpu *> &vcpus, const Plot &plot, int64_t time)
{
	for (const vcpu *each : vcpus)
		if (plot.type & KSHARK_CPU_DRAW ? each->number == plot.id
						: timeline_task_at(each->tasks, time) == plot.id)
			return each;
	return nullptr;
}

/* In the colour of the state that took most, and as dark as the share that was lost. */
void shadeColumn(Shading &shading, int x, const vcpu *which, TimeRange bin)
{
	const state_times times = vm_thread_times(which->thread, bin.from, bin.to);
	const int64_t lost = state_times_sum(&times, STATES_LOST);
	int most = STATE_KERNEL;

	for (int state = 0; state < N_STATES; state++)
		if (state_in(state, STATES_LOST) && times.ns[state] > times.ns[most])
			most = state;
	if (lost)
		shading.addColumn(x, stateColor(most, {}),
				  SHADE_OPACITY * float(lost) / float(bin.to - bin.from));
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
		if (from > loaded.traced.to && !Stock::timeOffset(plot.stream))
			shading->addColumn(x, Qt::white, UNTRACED_OPACITY);
		else if (const vcpu *which =
				 vcpuShown(vcpus, plot, from + canvas->_histo->bin_size / 2))
			shadeColumn(*shading, x, which, span);
	}
	canvas->_shapes->push_front(shading);
}
