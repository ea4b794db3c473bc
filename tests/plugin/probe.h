// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * kshark-probe drives libkshark as KernelShark's window does, through its public API alone, so
 * that it works alike with and without vmshark's plugin. See probe.c for its command line.
 */
#pragma once

/* libkshark's headers are not written for the warnings that we turn on. */
#pragma GCC system_header

#include <libkshark-tepdata.h>
#include <libkshark.h>

struct probe {
	struct kshark_context *context;
	struct kshark_entry **rows;
	ssize_t n_rows;
};

/* Each describes one aspect of what is loaded. */
json_object *view_streams(const struct probe *probe);
json_object *view_rows(const struct probe *probe);
json_object *view_texts(const struct probe *probe);
json_object *view_fields(const struct probe *probe);
json_object *view_links(const struct probe *probe);
json_object *view_matrix(const struct probe *probe);
json_object *view_mapping(const struct probe *probe);
