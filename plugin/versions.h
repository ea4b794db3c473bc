// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * All that differs between KernelShark 2.2 with Qt 5 and 2.4 with Qt 6. kernelshark.cmake defines
 * BUILT_FOR_QT, and BUILT_FOR_KSHARK_SERIES: 202 for 2.2.
 */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

/* QVector<int>, in the symbol of a function that takes one. */
#if BUILT_FOR_QT >= 6
#define MANGLED_INT_VECTOR "5QListIiE"
#else
#define MANGLED_INT_VECTOR "7QVectorIiE"
#endif

/* The last parameter of kshark_merge_data_entries(). */
#if BUILT_FOR_KSHARK_SERIES >= 204
typedef size_t kshark_buffer_count;
#else
typedef int kshark_buffer_count;
#endif

/*
 * 2.4 makes the plots of a combo with OpenMP, on threads that share the stream id, the position and
 * the list of plots without a lock. Call this on the window's thread.
 */
static inline void kshark_draw_on_one_thread(void)
{
#if BUILT_FOR_KSHARK_SERIES >= 204
	void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_num_threads");

	if (set_threads)
		set_threads(1);
#endif
}
