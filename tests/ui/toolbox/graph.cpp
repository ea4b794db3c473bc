// SPDX-License-Identifier: LGPL-2.1-or-later
#include "graph.hpp"

#include <QOpenGLWidget>
#include <QTest>

#include <KsPlugins.hpp>

#include "plugin/kshark.h"
#include "windows.hpp"

namespace {

const QString COMBO_JOINT = " + ";

struct Plot {
	QString name;
	bool endsCombo;
	QPoint origin; /* where its first bin meets its base line */
	int height;
};

struct Frame {
	QVector<Plot> plots;
	QImage image;
	const kshark_trace_histo *histo = nullptr;
	const KsPlot::PlotObjList *shapes = nullptr;

	int xOf(qint64 time) const
	{
		return plots.first().origin.x() + int((time - histo->min) / histo->bin_size);
	}

	Plot plot(const QString &name) const
	{
		for (const Plot &each : plots)
			if (each.name == name)
				return each;
		abandon(name + " is not plotted");
	}
};

Frame *recording;

QVector<kshark_data_stream *> streams()
{
	kshark_context *context = kshark_current();
	QVector<kshark_data_stream *> open;

	for (int id = 0; id <= context->stream_info.max_stream_id; id++)
		open << kshark_get_data_stream(context, id);
	open.removeAll(nullptr);
	return open;
}

QString plotName(const QString &buffer, bool isCpu, int id)
{
	return QString("%1 %2 %3").arg(buffer, isCpu ? "cpu" : "task").arg(id);
}

void notePlot(kshark_cpp_argv *argv, int streamId, int id, int action)
{
	const KsCppArgV *drawing = KS_ARGV_TO_CPP(argv);
	kshark_data_stream *stream = kshark_get_data_stream(kshark_current(), streamId);
	const KsPlot::Point &origin = drawing->_graph->bin(0)._base;
	QString buffer = fileOf(streamId);

	if (!kshark_tep_is_top_stream(stream))
		buffer += QString(":") + stream->name;
	recording->histo = drawing->_histo;
	recording->shapes = drawing->_shapes;
	recording->plots.append({plotName(buffer, action & KSHARK_CPU_DRAW, id),
				 bool(action & KSHARK_HOST_DRAW),
				 {origin.x(), origin.y()},
				 drawing->_graph->height()});
}

QOpenGLWidget *canvas()
{
	return static_cast<QOpenGLWidget *>(stockWidget("KsGLWidget"));
}

Frame drawFrame()
{
	Frame frame;

	recording = &frame;
	for (kshark_data_stream *stream : streams())
		kshark_register_draw_handler(stream, notePlot);
	frame.image = canvas()->grabFramebuffer();
	for (kshark_data_stream *stream : streams())
		kshark_unregister_draw_handler(stream, notePlot);
	recording = nullptr;
	if (!frame.histo)
		abandon("the graph has no plots");
	return frame;
}

/* The graph's model lives as long as the window, so one frame is enough to find it. */
const kshark_trace_histo *histo()
{
	static const kshark_trace_histo *found = drawFrame().histo;

	return found;
}

} // namespace

int streamOf(const QString &file)
{
	for (const kshark_data_stream *stream : streams())
		if (fileOf(stream->stream_id) == file)
			return stream->stream_id;
	abandon(file + " is not loaded");
}

QString fileOf(int stream)
{
	return QString(kshark_get_data_stream(kshark_current(), stream)->file).section('/', -1);
}

const kshark_entry *loadedEntry(int index)
{
	return histo()->data[index];
}

Times loadedTimes(const QString &file)
{
	QSet<int> buffers;
	Times times;

	for (const kshark_data_stream *stream : streams())
		if (fileOf(stream->stream_id) == file)
			buffers << stream->stream_id;
	for (size_t i = 0; i < histo()->data_size; i++)
		if (const kshark_entry *entry = histo()->data[i];
		    buffers.contains(entry->stream_id))
			times[entry->cpu] << entry->ts;
	return times;
}

QStringList plots()
{
	QStringList names;

	for (const Plot &plot : drawFrame().plots)
		if (plot.endsCombo)
			names.last() += COMBO_JOINT + plot.name;
		else
			names << plot.name;
	return names;
}

QStringList comboPlots()
{
	return plots().filter(COMBO_JOINT);
}

QString comboName(const QString &guestFile, int vcpu, const QString &hostFile, int hostTid)
{
	return plotName(guestFile, true, vcpu) + COMBO_JOINT + plotName(hostFile, false, hostTid);
}

int nLatencyBoxes()
{
	const KsPlot::PlotObjList *shapes = drawFrame().shapes;

	return int(
		std::count_if(shapes->begin(), shapes->end(), [](const KsPlot::PlotObject *shape) {
			return shape && strstr(typeid(*shape).name(), "LatencyBox");
		}));
}

Range visibleRange()
{
	return {histo()->min, histo()->max};
}

QString rangeFaults(Range expected, qint64 tolerance)
{
	const Range shown = visibleRange();

	if (qAbs(shown.from - expected.from) <= tolerance &&
	    qAbs(shown.to - expected.to) <= tolerance)
		return {};
	return QString("shows %1 to %2, not %3 to %4")
		.arg(shown.from)
		.arg(shown.to)
		.arg(expected.from)
		.arg(expected.to);
}

int nEventsInView()
{
	const Range range = visibleRange();

	return int(std::count_if(histo()->data, histo()->data + histo()->data_size,
				 [=](const kshark_entry *entry) {
					 return entry->ts >= range.from && entry->ts <= range.to;
				 }));
}

bool showsAllEvents()
{
	return size_t(nEventsInView()) == histo()->data_size;
}

bool plotsFitCanvas()
{
	return drawFrame().xOf(visibleRange().to) < canvas()->width();
}

void zoomTo(Range range)
{
	const Frame frame = drawFrame();
	const int y = frame.plots.first().origin.y();

	QTest::mousePress(canvas(), Qt::LeftButton, {}, {frame.xOf(range.from), y});
	QTest::mouseRelease(canvas(), Qt::LeftButton, {}, {frame.xOf(range.to), y});
	settle();
	if (showsAllEvents())
		abandon("dragging did not zoom in");
}

void zoomAround(qint64 time, qint64 reach)
{
	constexpr int STEP = 20;

	for (qint64 half = 0; half != reach;) {
		const Range now = visibleRange();

		half = qMax(reach, (now.to - now.from) / STEP);
		zoomTo({qMax(now.from, time - half), qMin(now.to, time + half)});
	}
}

QColor colorAtTop(const QString &plot, qint64 time)
{
	constexpr int BELOW_TOP = 2;
	const Frame frame = drawFrame();
	const Plot found = frame.plot(plot);

	return frame.image.pixelColor(frame.xOf(time), found.origin.y() - found.height + BELOW_TOP);
}

QStringList hover(const QString &plot, qint64 time)
{
	constexpr int ABOVE_BASE = 5;
	const Frame frame = drawFrame();
	const QPoint place(frame.xOf(time), frame.plot(plot).origin.y() - ABOVE_BASE);

	/* QTest::mouseMove() only moves the cursor, and the event comes when the X server likes. */
	QMouseEvent move(QEvent::MouseMove, place, canvas()->mapToGlobal(place), Qt::NoButton, {},
			 {});
	QStringList texts;

	QApplication::sendEvent(canvas(), &move);
	for (const QLabel *label :
	     child<QToolBar>(stockWidget("KsTraceGraph"))->findChildren<QLabel *>())
		texts << label->text();
	return texts;
}
