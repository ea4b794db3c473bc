// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_data.hpp"

extern "C" {
#include "base/csv.h"
}

#include <QStringList>

namespace {

constexpr int MARGIN_PARTS = 50;

template <typename Point> QVector<Point> taken(GArray *array)
{
	g_autoptr(GArray) owned = array;
	const auto *first = reinterpret_cast<const Point *>(owned->data);

	return QVector<Point>(first, first + owned->len);
}

QString figuresOf(const verdict &judged, bool inTicks)
{
	char text[TIME_TEXT_SIZE];
	QStringList parts;

	if (judged.has_offset)
		parts << QString("offset %1 %2")
				 .arg(time_format(judged.offset, inTicks, text),
				      inTicks ? "ticks" : "s");
	if (judged.has_drift)
		parts << "drift " + shown(decimal_figure(judged.drift_ppm, 2, true)) + " ppm";
	if (judged.has_skew)
		parts << "skew between vCPUs " + shown(duration_figure(judged.skew, inTicks));
	if (judged.has_vsock && judged.has_offset)
		parts << "vsock differs by " +
				 shown(duration_figure(judged.vsock_offset - judged.offset,
						       inTicks));
	return parts.join(", ");
}

GuestDrift guestDrift(const session *own, const machine *guest)
{
	const alignment &aligned = guest->alignment;
	verdict judged = verdict_of(own, guest);
	GuestDrift drift;

	drift.name = shown(guest->name);
	drift.verdict = shown(judged.sentence).replace(" us", " µs");
	drift.figures = figuresOf(judged, guest->in_ticks);
	drift.inDoubt = judged.in_doubt;
	drift.inTicks = guest->in_ticks;
	drift.driftPpm = judged.has_drift ? judged.drift_ppm : 0;
	drift.pivot.time = guest->census.first_ts / 2 + guest->census.last_ts / 2;
	for (int vcpu = 0; vcpu < guest->file->n_cpus; vcpu++)
		drift.vcpus.append({taken<drift_point>(drift_samples(own, guest, vcpu)),
				    taken<drift_point>(drift_applied(own, guest, vcpu)),
				    {}});
	for (guint i = 0;
	     aligned.offenders && judged.source != SOURCE_NONE && i < aligned.offenders->len; i++) {
		const offender &each = g_array_index(aligned.offenders, offender, i);

		drift.vcpus[each.vcpu].offenders << each.time + guest->file->offset_ns;
	}
	for (size_t i = 0; i < aligned.fit.n_bands; i++)
		drift.bands << taken<drift_span>(drift_band(own, guest, i));
	for (size_t i = 0; i < aligned.vsock.n_windows; i++)
		drift.probes << drift_vsock(own, guest, &aligned.vsock.windows[i]);

	drift.pivot.offset = judged.has_offset ? judged.offset : judged.vsock_offset;
	for (const VcpuDrift &vcpu : std::as_const(drift.vcpus))
		if (!judged.has_offset && !vcpu.samples.isEmpty())
			drift.pivot.offset = vcpu.samples[vcpu.samples.size() / 2].offset;
	verdict_clear(&judged);
	return drift;
}

QByteArray csvField(const QString &text)
{
	g_autoptr(GString) field = g_string_new(nullptr);

	csv_add_text(field, text.toUtf8().constData());
	return field->str;
}

} // namespace

Drifts measureDrifts(session *own, const progress *proceed)
{
	Drifts drifts;

	if (!session_read(own, WANT_CENSUS | WANT_ALIGNMENT | WANT_MEASUREMENT, proceed))
		return drifts;
	for (guint i = 0; i < own->machines->len; i++) {
		const auto *guest = static_cast<const machine *>(own->machines->pdata[i]);

		if (guest->role != MACHINE_GUEST)
			continue;
		drifts << guestDrift(own, guest);
		drifts.last().machine = int(i);
	}
	return drifts;
}

TimeRange driftExtent(const Drifts &drifts)
{
	TimeRange extent = {INT64_MAX, INT64_MIN};

	for (const GuestDrift &drift : drifts)
		for (const VcpuDrift &vcpu : drift.vcpus)
			for (const QVector<drift_point> &points : {vcpu.samples, vcpu.applied})
				for (const drift_point &point : points)
					extent = {std::min(extent.from, point.time),
						  std::max(extent.to, point.time)};

	/* Or the first and last points would lie on the frame. */
	const int64_t margin =
		extent.from < extent.to ? extent.to / MARGIN_PARTS - extent.from / MARGIN_PARTS : 0;

	return {extent.from - margin, extent.to + margin};
}

QByteArray driftCsv(const Drifts &drifts)
{
	QByteArray csv = "guest,series,vcpu,time,offset,low,high,unit\n";

	for (const GuestDrift &drift : drifts) {
		const QByteArray name = csvField(drift.name);
		const auto number = [](qint64 value) { return QByteArray::number(value); };
		const auto add = [&](const QByteArrayList &cells) {
			csv += name + cells.join(',') + (drift.inTicks ? ",ticks\n" : ",ns\n");
		};

		for (int vcpu = 0; vcpu < drift.vcpus.size(); vcpu++) {
			for (const drift_point &point : drift.vcpus[vcpu].samples)
				add({"sample", number(vcpu), number(point.time),
				     number(point.offset), "", ""});
			for (const drift_point &point : drift.vcpus[vcpu].applied)
				add({"applied", number(vcpu), number(point.time),
				     number(point.offset), "", ""});
			for (const int64_t time : drift.vcpus[vcpu].offenders)
				add({"outside", number(vcpu), number(time), "", "", ""});
		}
		for (int band = 0; band < drift.bands.size(); band++)
			for (const drift_span &span : drift.bands[band])
				if (span.claimed)
					add({"band", drift.bands.size() > 1 ? number(band) : "",
					     number(span.time), "", number(span.low),
					     number(span.high)});
		for (const drift_span &span : drift.probes)
			add({"vsock", "", number(span.time), number(span.offset), number(span.low),
			     number(span.high)});
	}
	return csv;
}
