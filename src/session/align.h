// SPDX-License-Identifier: LGPL-2.1-or-later
/* Works out a guest's vCPU map and clock from all the evidence. Its host has been read. */
#pragma once

#include "session/session.h"

enum align_effort {
	/* Tries only recorded samples on listed threads, and so looks at no other guest. */
	ALIGN_AS_LISTED,
	ALIGN_BY_ANY_MEANS,
};

/* With `measure`, also the band and the vsock estimate where the clock did not need them. */
void guest_align(const struct session *session, struct machine *guest, bool measure,
		 enum align_effort effort);
