// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A trace.dat file. Opening reads only what says where things are and who the peers are; formats,
 * symbols and events are read when asked for. All reading is by pread(), so any thread may read,
 * and a file that shrinks gives an error where a mapping would give SIGBUS.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "base/error.h"
#include "clock/map.h"

#define DAT_MAGIC "\x17\x08\x44tracing"
#define DAT_MAGIC_SIZE (sizeof(DAT_MAGIC) - 1)

#define DAT_MAX_CPUS 8192
#define DAT_MAX_BUFFERS 1024
#define DAT_MAX_EXTENTS 65536 /* CPUs of all buffers together */
#define DAT_MIN_PAGE_SIZE 64
#define DAT_MAX_PAGE_SIZE (8 << 20)
#define DAT_MAX_CHUNK_SIZE (10 * DAT_MAX_PAGE_SIZE)
#define DAT_MAX_SECTION_SIZE (256 << 20)
/* Real data unpacks to some 10 times its size. */
#define DAT_MAX_EXPANSION 1024

enum dat_compression {
	DAT_COMPRESSION_NONE,
	DAT_COMPRESSION_ZLIB,
	DAT_COMPRESSION_ZSTD,
};

/* In the order in which version 6 stores them and version 7 numbers them. */
enum dat_section {
	DAT_SECTION_HEADERS,
	DAT_SECTION_FTRACE_FORMATS,
	DAT_SECTION_EVENT_FORMATS,
	DAT_SECTION_KALLSYMS,
	DAT_SECTION_PRINTK,
	DAT_SECTION_CMDLINES,
	DAT_N_SECTIONS,
};

enum dat_option {
	DAT_OPTION_DONE = 0,
	DAT_OPTION_DATE = 1,
	DAT_OPTION_CPUSTAT = 2,
	DAT_OPTION_BUFFER = 3,
	DAT_OPTION_TRACECLOCK = 4,
	DAT_OPTION_UNAME = 5,
	DAT_OPTION_OFFSET = 7,
	DAT_OPTION_CPUCOUNT = 8,
	DAT_OPTION_VERSION = 9,
	DAT_OPTION_TRACEID = 11,
	DAT_OPTION_TIME_SHIFT = 12,
	DAT_OPTION_GUEST = 13,
	DAT_OPTION_TSC2NSEC = 14,
	DAT_OPTION_FIRST_SECTION = 16,
	DAT_OPTION_BUFFER_TEXT = 22,
};

struct dat_extent {
	uint64_t offset, size;
	bool compressed;
};

/* The events of one CPU in one buffer. */
struct dat_cpu {
	int id;
	struct dat_extent data;
	uint64_t limit;	 /* where something else begins, or the file ends */
	bool incomplete; /* more is missing after the data, and that has been noted */
	GArray *blocks;	 /* struct dat_block; made by dat_cpu_index() */
	bool leaps_back; /* a merge has met a whole block that lies before the one before it */
};

struct dat_buffer {
	char *name; /* empty for the top buffer */
	char *clock;
	uint32_t page_size;
	GArray *cpus;		     /* struct dat_cpu, by rising id; only those that had data */
	struct dat_extent cpu_table; /* version 6: the offset and size of every CPU's data */
};

/* A GUEST option. */
struct dat_guest {
	char *name;
	uint64_t trace_id;
	uint32_t n_vcpus;
	int32_t *host_tids; /* by guest CPU; 0 where unknown */
};

/* A TIME_SHIFT option. */
struct dat_time_shift {
	const char *layout; /* NULL if the file has no such option */
	uint64_t host_id;
	struct clock_shift shift;
};

struct dat_file {
	char *path;
	int fd;
	uint64_t size;
	dev_t device;
	ino_t inode;
	struct timespec modified;

	int version;
	bool big_endian;
	int long_size; /* the kernel's, which pages use */
	uint32_t page_size;
	enum dat_compression compression;
	struct dat_extent sections[DAT_N_SECTIONS];
	int n_cpus;
	GPtrArray *buffers; /* struct dat_buffer; the top buffer is first, even if empty */
	guint n_extents;    /* how many CPUs of all buffers have data in the file */

	/* What a rewrite needs. */
	bool salvaged;		/* parts were found by searching, so that the rest does not hold */
	GArray *option_lists;	/* struct dat_extent, in the order in which they are read */
	uint64_t options_start; /* version 6: where their tag belongs; 7: the pointer to them */
	uint64_t header_end;	/* version 6: after the top buffer's table and clock */

	uint64_t trace_id; /* 0: none */
	char *uname, *recorder, *clock;
	GArray *guests;		  /* struct dat_guest */
	GHashTable *guest_places; /* by trace id */
	size_t n_guest_vcpus;	  /* of all GUEST options together */
	struct dat_time_shift time_shift;
	uint32_t tsc_mult, tsc_shift; /* tsc_mult is 0 without TSC2NSEC */
	int64_t date_ns, offset_ns;

	pthread_mutex_t damage_lock;
	GPtrArray *damage; /* sentences about parts that could not be read */
};

/* Whether `path` is a regular file that starts as a trace.dat does. */
bool dat_file_sniff(const char *path);

/* NULL on failure; the error then names the file. */
struct dat_file *dat_file_open(const char *path, struct error *err);
void dat_file_close(struct dat_file *file);

/* The same content again, even if the name is another file's by now. Fails if it has changed. */
struct dat_file *dat_file_reopen(const struct dat_file *file, struct error *err);

/* Fails with -ESTALE once the file has been written to. So does every read from then on. */
int dat_file_check_unwritten(const struct dat_file *file, struct error *err);

/* Whether it has been written to, or another file has its name. That is noted as damage. */
bool dat_file_check_changed(struct dat_file *file);

int dat_file_read(const struct dat_file *file, uint64_t offset, void *bytes, size_t size,
		  struct error *err);

/*
 * The first offset from `from` on whose `width` bytes match and end by `until`; else `until`.
 */
uint64_t dat_file_search(const struct dat_file *file, uint64_t from, uint64_t until, size_t width,
			 bool (*matches)(const uint8_t *bytes, const void *context),
			 const void *context);

/* Reads `packed_size` bytes that must unpack to exactly `size`. */
int dat_file_unpack(const struct dat_file *file, uint64_t offset, size_t packed_size, void *bytes,
		    size_t size, struct error *err);

/* The plain content of an extent, with a NUL after it; NULL on failure. */
GBytes *dat_file_extent(const struct dat_file *file, const struct dat_extent *extent,
			struct error *err);

/* As above; empty if the section is absent, or unreadable, which is noted as damage. */
GBytes *dat_file_section(struct dat_file *file, enum dat_section section);

/* The text of the kallsyms, printk or cmdlines section. */
char *dat_file_section_text(struct dat_file *file, enum dat_section section);

/* Notes a part that could not be read. Safe from any thread; repeats are dropped. */
__attribute__((format(printf, 2, 3))) void dat_file_damage(struct dat_file *file,
							   const char *format, ...);

/* The GUEST option for that trace id, or NULL. */
const struct dat_guest *dat_file_guest(const struct dat_file *file, uint64_t trace_id);

const char *dat_compression_name(enum dat_compression compression);

/* How many of the `size` bytes at `offset` the file holds. */
static inline uint64_t dat_file_holds(const struct dat_file *file, uint64_t offset, uint64_t size)
{
	return MIN(size, file->size - MIN(offset, file->size));
}

static inline bool dat_file_is_same(const struct dat_file *a, const struct dat_file *b)
{
	return a->device == b->device && a->inode == b->inode;
}

static inline struct dat_buffer *dat_file_buffer(const struct dat_file *file, guint index)
{
	return (struct dat_buffer *)file->buffers->pdata[index];
}
