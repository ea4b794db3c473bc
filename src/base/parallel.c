// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Memory, not cores, limits a load long before this. */
#define MAX_THREADS 32

/* Counted, as a helper may wake only after the loop has ended. */
struct parallel_loop {
	atomic_uint references;
	size_t n;
	parallel_step work;
	void *context;
	atomic_size_t next;
	pthread_mutex_t lock;
	pthread_cond_t progress;
	atomic_bool done[];
};

static GThreadPool *helpers;
static unsigned n_threads;

static void work_on(struct parallel_loop *loop, size_t index)
{
	loop->work(loop->context, index);
	pthread_mutex_lock(&loop->lock);
	loop->done[index] = true;
	pthread_mutex_unlock(&loop->lock);
	pthread_cond_signal(&loop->progress);
}

static bool work_once(struct parallel_loop *loop)
{
	const size_t index = atomic_fetch_add_explicit(&loop->next, 1, memory_order_relaxed);

	if (index < loop->n)
		work_on(loop, index);
	return index < loop->n;
}

static void loop_release(struct parallel_loop *loop)
{
	if (--loop->references)
		return;
	pthread_mutex_destroy(&loop->lock);
	pthread_cond_destroy(&loop->progress);
	g_free(loop);
}

static void help(void *data, G_GNUC_UNUSED void *unused)
{
	struct parallel_loop *loop = data;

	/* Pairs with the store in loop_start(), as ThreadSanitizer cannot see the pool's lock. */
	(void)atomic_load(&loop->references);
	while (work_once(loop))
		;
	loop_release(loop);
}

static void helpers_start(void)
{
	cpu_set_t allowed;

	n_threads = sched_getaffinity(0, sizeof(allowed), &allowed) ? g_get_num_processors()
								    : (unsigned)CPU_COUNT(&allowed);
	n_threads = CLAMP(n_threads, 1, MAX_THREADS);
	helpers = g_thread_pool_new(help, NULL, (int)n_threads - 1, TRUE, NULL);
}

unsigned parallel_threads(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, helpers_start);
	return n_threads;
}

static void await_index(struct parallel_loop *loop, size_t index)
{
	while (!loop->done[index] && work_once(loop))
		;
	pthread_mutex_lock(&loop->lock);
	while (!loop->done[index])
		pthread_cond_wait(&loop->progress, &loop->lock);
	pthread_mutex_unlock(&loop->lock);
}

/* The first `n_kept` indexes are the caller's to work on. */
static struct parallel_loop *loop_start(size_t n, parallel_step work, void *context,
					unsigned n_kept)
{
	const unsigned n_helpers = n > n_kept ? MIN(n - n_kept, parallel_threads() - 1) : 0;
	struct parallel_loop *loop = g_malloc0(sizeof(*loop) + n * sizeof(*loop->done));

	loop->n = n;
	loop->next = n_kept;
	loop->work = work;
	loop->context = context;
	pthread_mutex_init(&loop->lock, NULL);
	pthread_cond_init(&loop->progress, NULL);
	atomic_store(&loop->references, n_helpers + 1);
	for (unsigned i = 0; i < n_helpers; i++)
		g_thread_pool_push(helpers, loop, NULL);
	return loop;
}

struct parallel_loop *parallel_begin(size_t n, parallel_step work, void *context)
{
	return loop_start(n, work, context, 0);
}

void parallel_finish(struct parallel_loop *loop, parallel_step in_order)
{
	for (size_t index = 0; index < loop->n; index++) {
		await_index(loop, index);
		if (in_order)
			in_order(loop->context, index);
	}
	loop_release(loop);
}

void parallel_for(size_t n, parallel_step work, parallel_step in_order, void *context)
{
	if (!n)
		return;

	struct parallel_loop *loop = loop_start(n, work, context, 1);

	work_on(loop, 0);
	parallel_finish(loop, in_order);
}
