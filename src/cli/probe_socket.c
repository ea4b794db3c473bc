// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/probe_socket.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* It needs sys/socket.h first. */
#include <linux/vm_sockets.h>

#define BACKLOG 8
#define MODULES "a host needs the module vhost_vsock, a guest a virtio vsock device"

static const char *reason(int code)
{
	switch (code) {
	case EAFNOSUPPORT:
		return "this kernel has no vsock; " MODULES;
	case ENODEV:
	case EHOSTUNREACH:
	case ENETUNREACH:
		return "no vsock transport reaches that CID; " MODULES;
	case ECONNREFUSED:
		return "refused; is \"vmshark probe --listen\" running there?";
	case ECONNRESET:
	case ENOTCONN:
	case EPIPE:
		return "the peer closed or reset the connection";
	case EAGAIN:
	case ETIMEDOUT:
		return "timed out waiting for the peer; --timeout sets the limit";
	default:
		return g_strerror(code);
	}
}

/* Not the errno itself, because -EINVAL would mean wrong usage. */
static int fail(int code, struct error *err)
{
	return error_set(err, -EIO, "%s", reason(code));
}

static int close_and_fail(int fd, int code, struct error *err)
{
	if (fd >= 0)
		close(fd);
	return fail(code, err);
}

static bool limit_waits(int fd, unsigned int timeout_s)
{
	const struct timeval limit = {.tv_sec = timeout_s};

	return !setsockopt(fd, AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &limit, sizeof(limit)) &&
	       !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) &&
	       !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

int probe_socket_connect(uint32_t cid, uint32_t port, unsigned int timeout_s, struct error *err)
{
	const struct sockaddr_vm peer = {.svm_family = AF_VSOCK, .svm_cid = cid, .svm_port = port};
	const int fd = socket(AF_VSOCK, SOCK_STREAM, 0);

	if (fd >= 0 && limit_waits(fd, timeout_s) &&
	    !connect(fd, (const struct sockaddr *)&peer, sizeof(peer)))
		return fd;
	/* vsock reports a port that nobody listens on as a reset. */
	return close_and_fail(fd, errno == ECONNRESET ? ECONNREFUSED : errno, err);
}

int probe_socket_listen(uint32_t port, struct error *err)
{
	const struct sockaddr_vm self = {
		.svm_family = AF_VSOCK, .svm_cid = VMADDR_CID_ANY, .svm_port = port};
	const int fd = socket(AF_VSOCK, SOCK_STREAM, 0);

	if (fd >= 0 && !bind(fd, (const struct sockaddr *)&self, sizeof(self)) &&
	    !listen(fd, BACKLOG))
		return fd;
	return close_and_fail(fd, errno, err);
}

int probe_socket_accept(int listener, unsigned int timeout_s, struct error *err)
{
	const int fd = TEMP_FAILURE_RETRY(accept(listener, NULL, NULL));

	return fd >= 0 && limit_waits(fd, timeout_s) ? fd : close_and_fail(fd, errno, err);
}

int probe_socket_send(int fd, const char *bytes, size_t length, struct error *err)
{
	for (size_t done = 0; done < length;) {
		const ssize_t sent = TEMP_FAILURE_RETRY(send(fd, bytes + done, length - done, 0));

		if (sent < 0)
			return fail(errno, err);
		done += sent;
	}
	return 0;
}

ssize_t probe_socket_receive(int fd, char *bytes, size_t size, struct error *err)
{
	const ssize_t received = TEMP_FAILURE_RETRY(recv(fd, bytes, size, 0));

	return received < 0 ? fail(errno, err) : received;
}
