// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/discover.h"

#include "session/fit.h"
#include "session/vcpu_map.h"

bool discover_map(struct evidence *evidence, int32_t *tids)
{
	vcpu_map_listed(evidence->guest, tids);
	return true;
}

void discover_clock(struct evidence *evidence, int32_t *tids)
{
	struct alignment *alignment = &evidence->guest->alignment;

	evidence_estimate_vsock(evidence, &alignment->vsock);
	if (alignment->vsock.status == CLOCK_VSOCK_OK || evidence->guest->listing)
		vcpu_map_by_group(evidence, tids);
	alignment_set_map(alignment, tids);
	if (alignment->vsock.status != CLOCK_VSOCK_OK ||
	    fit_refine(evidence, &alignment->vsock.shift, SOURCE_EVENTS, UINT64_MAX))
		return;
	alignment->source = SOURCE_VSOCK;
	alignment->correction = alignment->vsock.shift;
	alignment->vsock.shift = (struct clock_shift){0};
}
