// SPDX-License-Identifier: LGPL-2.1-or-later
/* KVM's events, by architecture. */
#pragma once

#include "dat/formats.h"

/* The id of the event that a vCPU thread logs as it enters its guest; -1 if the file has none. */
int kvm_entry_id(const struct dat_formats *formats);
