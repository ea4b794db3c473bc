// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vsock streams of `vmshark probe`. Every failure is -EIO, with a sentence in `err`. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* These return a descriptor. No later send or receive on it waits longer than `timeout_s`. */
int probe_socket_connect(uint32_t cid, uint32_t port, unsigned int timeout_s, struct error *err);
int probe_socket_accept(int listener, unsigned int timeout_s, struct error *err);

/* Returns a descriptor for probe_socket_accept(). */
int probe_socket_listen(uint32_t port, struct error *err);

/* Sends all `length` bytes. The caller ignores SIGPIPE. */
int probe_socket_send(int fd, const char *bytes, size_t length, struct error *err);

/* Returns how many bytes came, up to `size`, or 0 once the peer has closed. */
ssize_t probe_socket_receive(int fd, char *bytes, size_t size, struct error *err);
