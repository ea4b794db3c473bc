// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/kvm_events.h"

static const struct {
	const char *system, *name;
} entry_events[] = {
	{"kvm", "kvm_entry"},	       /* x86, arm64, riscv */
	{"kvm_hv", "kvm_guest_enter"}, /* powerpc */
	{"kvm", "kvm_s390_sie_enter"}, /* s390 */
	{"kvm", "kvm_enter"},	       /* loongarch */
};

int kvm_entry_id(const struct dat_formats *formats)
{
	int id = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(entry_events) && id < 0; i++)
		id = dat_formats_id(formats, entry_events[i].system, entry_events[i].name);
	return id;
}
