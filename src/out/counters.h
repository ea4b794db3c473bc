// SPDX-License-Identifier: LGPL-2.1-or-later
/* A vCPU's counters in a Trace Event file. One that the recording cannot tell is left out. */
#pragma once

#include "out/trace_event.h"
#include "session/session.h"

void counters_write_steal(struct trace_writer *writer, const struct vcpu *vcpu);

void counters_write_offset(struct trace_writer *writer, const struct session *session,
			   const struct machine *guest, int vcpu);
