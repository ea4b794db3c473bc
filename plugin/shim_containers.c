// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Part of the shim: the containers in which plugins keep a field of some entries. sched_events puts
 * a third of all entries there. Stock allocates each field by itself, which doubles its size, and
 * sorts what the loader has delivered in order.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "kshark.h"

#define BLOCK_FIELDS 4096
#define PREFETCH_DISTANCE 16

/* Fields never move, since shapes point to them. */
struct block {
	struct block *previous;
	struct kshark_data_field_int64 fields[BLOCK_FIELDS];
};

struct container {
	struct kshark_data_container stock;
	struct block *block;
	size_t n_used; /* in that block */
};

static bool make_room(struct container *own)
{
	struct kshark_data_container *stock = &own->stock;

	if (stock->size == stock->capacity) {
		const ssize_t capacity = 2 * stock->capacity + BLOCK_FIELDS;
		void *data = reallocarray(stock->data, capacity, sizeof(void *));

		if (!data)
			return false;
		stock->data = data;
		stock->capacity = capacity;
	}
	if (!own->block || own->n_used == BLOCK_FIELDS) {
		struct block *block = malloc(sizeof(*block));

		if (!block)
			return false;
		block->previous = own->block;
		own->block = block;
		own->n_used = 0;
	}
	return true;
}

PLUGIN_EXPORT struct kshark_data_container *kshark_init_data_container(void)
{
	struct container *own = calloc(1, sizeof(*own));

	/* Plugins may count on an array even while it is empty. */
	if (own && make_room(own))
		return &own->stock;
	kshark_free_data_container((struct kshark_data_container *)own);
	return NULL;
}

PLUGIN_EXPORT void kshark_free_data_container(struct kshark_data_container *container)
{
	if (!container)
		return;
	for (struct block *block = ((struct container *)container)->block, *previous; block;
	     block = previous) {
		previous = block->previous;
		free(block);
	}
	free(container->data);
	free(container);
}

PLUGIN_EXPORT ssize_t kshark_data_container_append(struct kshark_data_container *container,
						   struct kshark_entry *entry, int64_t field)
{
	struct container *own = (struct container *)container;

	if (!make_room(own))
		return -ENOMEM;

	struct kshark_data_field_int64 *added = &own->block->fields[own->n_used++];

	*added = (struct kshark_data_field_int64){.entry = entry, .field = field};
	container->data[container->size++] = added;
	return container->size;
}

static bool is_sorted(struct kshark_data_field_int64 *const *fields, ssize_t n)
{
	for (ssize_t i = 1; i < n; i++) {
		if (i + PREFETCH_DISTANCE < n)
			__builtin_prefetch(&fields[i + PREFETCH_DISTANCE]->entry->ts);
		if (fields[i]->entry->ts < fields[i - 1]->entry->ts)
			return false;
	}
	return true;
}

PLUGIN_EXPORT void kshark_data_container_sort(struct kshark_data_container *container)
{
	void (*stock)(struct kshark_data_container *) = dlsym(RTLD_NEXT, __func__);

	if (is_sorted(container->data, container->size))
		container->sorted = true;
	else
		stock(container);
}
