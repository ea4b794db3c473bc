// SPDX-License-Identifier: LGPL-2.1-or-later
/* Part of the shim: ends a KernelShark that the launcher cannot use, before its window opens. */
#include <stdlib.h>
#include <unistd.h>

#include "abi.h"

__attribute__((constructor)) static void refuse_other_kernelshark(void)
{
	if (!abi_check())
		_exit(EXIT_FAILURE);
}
