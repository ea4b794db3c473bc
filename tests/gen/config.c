// SPDX-License-Identifier: LGPL-2.1-or-later
#include "config.h"

#include <math.h>

#define DEFAULT_WANDER_NS 1500
#define DEFAULT_SYMBOLS 100000
#define DEFAULT_SCALED_TSC_KHZ 2500000

struct config config = {
	.seed = 1,
	.host_cpus = 8,
	.guests = 2,
	.vcpus = 2,
	.seconds = 1,
	.long_size = 8,
	.page_size = 4096,
	.drift_ppm = NAN,
	.wander_ns = NAN,
	.outlier_ns = 300 * US,
	.sample_ms = 100,
};

const char *const compression_names[N_COMPRESSIONS] = {"none", "zstd", "zlib"};
static const char *const isa_names[N_ISAS] = {"vmx", "svm"};
static char *compression_name, *isa_name;

#define OPTION(name, type, target, value, help)                                                    \
	{                                                                                          \
		name, 0, 0, G_OPTION_ARG_##type, target, help, value                               \
	}
#define FLAG(name, target, help) OPTION(name, NONE, target, NULL, help)

static const GOptionEntry entries[] = {
	OPTION("seed", INT64, &config.seed, "N", "The same seed gives the same files (1)"),
	OPTION("host-cpus", INT, &config.host_cpus, "N", "Host CPUs (8)"),
	OPTION("guests", INT, &config.guests, "N", "Guests (2)"),
	OPTION("vcpus", INT, &config.vcpus, "N", "vCPUs in each guest (2)"),
	OPTION("busy-cpus", INT, &config.busy_cpus, "N", "Leave all but N host CPUs nearly idle"),
	OPTION("functions", INT, &config.functions, "N",
	       "Trace N function calls on the host for each other event (0)"),
	OPTION("symbols", INT, &config.symbols, "N",
	       "Add N symbols to each kallsyms (0; 100000 with --functions)"),
	OPTION("seconds", DOUBLE, &config.seconds, "S", "Length of the recording (1)"),
	OPTION("events", INT64, &config.events, "N", "Stop after about N events in all instead"),
	OPTION("version", INT, &config.version, "6|7", "File version (6; 7 if compressed)"),
	OPTION("compression", STRING, &compression_name, "NAME", "none (default), zstd or zlib"),
	FLAG("big-endian", &config.big_endian, "Write big-endian files"),
	OPTION("long", INT, &config.long_size, "4|8", "Bytes in the kernels' long (8)"),
	OPTION("page-size", INT, &config.page_size, "BYTES", "Ring-buffer page size (4096)"),
	OPTION("drift-ppm", DOUBLE, &config.drift_ppm, "PPM",
	       "Slope of host minus guest (12 to 30, drawn for each guest)"),
	OPTION("wander-ns", DOUBLE, &config.wander_ns, "NS", "Amplitude of slow wander (1500)"),
	OPTION("bias-ns", DOUBLE, &config.bias_ns, "NS", "Added to every sample's offset (0)"),
	OPTION("jitter-ns", DOUBLE, &config.jitter_ns, "NS", "Standard deviation of samples (0)"),
	OPTION("outlier-rate", DOUBLE, &config.outlier_rate, "P", "Share of outlying samples (0)"),
	OPTION("outlier-ns", DOUBLE, &config.outlier_ns, "NS",
	       "Error of an outlier, of either sign (300000)"),
	OPTION("sample-ms", DOUBLE, &config.sample_ms, "MS", "Time between samples (100)"),
	OPTION("samples", INT, &config.samples, "N", "Take N samples on each vCPU instead"),
	OPTION("tsc-khz", INT, &config.tsc_khz, "KHZ", "Store x86-tsc ticks, with TSC2NSEC"),
	OPTION("scale", DOUBLE, &config.scale, "RATIO",
	       "Guest TSC rate over the host's, stored as by the kvm protocol; "
	       "drift and wander then default to 0, and --tsc-khz to 2500000"),
	OPTION("isa", STRING, &isa_name, "NAME", "vmx (default) or svm"),
	FLAG("instance", &config.instance, "Put KVM events in the buffer instance \"virt\""),
	FLAG("no-sched", &config.no_sched, "Record only KVM events on the host"),
	OPTION("lost", INT, &config.lost, "N", "Drop N stretches of host events (0)"),
	FLAG("no-sync", &config.no_sync, "Write no GUEST or TIME_SHIFT options"),
	FLAG("no-map", &config.no_map, "Write GUEST options that list no vCPUs"),
	FLAG("nested", &config.nested, "Add trace-inner.dat, a guest of vm0"),
	FLAG("sparse-vcpu-ids", &config.sparse_vcpu_ids, "Number vcpu_id 0, 1, 8, 9, ..."),
	FLAG("truth-files", &config.truth_files, "Also write truth-NAME.tsv and truth-states.tsv"),
	{0},
};

/* The index of the name that was given, or 0 if none was. */
static int choice_take(const char *option, char **given, const char *const *names, int n_names)
{
	g_autofree char *name = g_steal_pointer(given);

	for (int i = 0; i < n_names; i++)
		if (!name || g_str_equal(name, names[i]))
			return i;
	die(EXIT_USAGE, "--%s cannot be \"%s\"", option, name);
}

static void fill_defaults(void)
{
	bool kvm_protocol = config.scale != 0;

	if (!config.busy_cpus)
		config.busy_cpus = config.host_cpus;
	if (config.functions && !config.symbols)
		config.symbols = DEFAULT_SYMBOLS;
	if (!config.version)
		config.version = config.compression == COMPRESSION_NONE ? 6 : 7;
	if (isnan(config.wander_ns))
		config.wander_ns = kvm_protocol ? 0 : DEFAULT_WANDER_NS;
	if (kvm_protocol && isnan(config.drift_ppm))
		config.drift_ppm = 0;
	if (kvm_protocol && !config.tsc_khz)
		config.tsc_khz = DEFAULT_SCALED_TSC_KHZ;
}

static void check_range(const char *option, double value, double min, double max)
{
	if (!(value >= min && value <= max))
		die(EXIT_USAGE, "--%s must be from %.10g to %.10g, not %.10g", option, min, max,
		    value);
}

static void check(void)
{
	check_range("host-cpus", config.host_cpus, 1, 4096);
	check_range("busy-cpus", config.busy_cpus, 1, config.host_cpus);
	check_range("functions", config.functions, 0, 1000);
	check_range("symbols", config.symbols, config.functions ? 2 : 0, 1e6);
	check_range("guests", config.guests, 1, 256);
	check_range("vcpus", config.vcpus, 1, 512);
	check_range("seconds", config.seconds, 1e-3, 1e6);
	check_range("events", (double)config.events, 0, 1e12);
	check_range("lost", config.lost, 0, 1e6);
	check_range("version", config.version, 6, 7);
	check_range("page-size", config.page_size, 4096, 1 << 20);
	check_range("wander-ns", config.wander_ns, 0, 1e7);
	check_range("bias-ns", config.bias_ns, -1e9, 1e9);
	check_range("jitter-ns", config.jitter_ns, 0, 1e9);
	check_range("outlier-rate", config.outlier_rate, 0, 1);
	check_range("outlier-ns", config.outlier_ns, 0, 1e9);
	check_range("sample-ms", config.sample_ms, 1e-2, 1e9);
	if (config.samples)
		check_range("samples", config.samples, 2, 1e7);
	if (!isnan(config.drift_ppm))
		check_range("drift-ppm", config.drift_ppm, -1e5, 1e5);
	if (config.tsc_khz)
		check_range("tsc-khz", config.tsc_khz, 1e5, 1e7);
	if (config.scale != 0)
		check_range("scale", config.scale, 0.1, 10);
	if (config.long_size != 4 && config.long_size != 8)
		die(EXIT_USAGE, "--long must be 4 or 8");
	if (config.page_size & (config.page_size - 1))
		die(EXIT_USAGE, "--page-size must be a power of two");
	if (config.version == 6 && config.compression != COMPRESSION_NONE)
		die(EXIT_USAGE, "version 6 has no compression");
}

void config_parse(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("DIR");
	GError *error = NULL;

	g_option_context_set_summary(context,
				     "Simulate a KVM host and its guests. Write their recordings\n"
				     "(DIR/trace.dat, DIR/trace-vm0.dat, ...) and DIR/truth.json.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		die(EXIT_USAGE, "%s", error->message);
	if (argc != 2)
		die(EXIT_USAGE, "name one output folder; see --help");

	config.folder = argv[1];
	config.compression =
		choice_take("compression", &compression_name, compression_names, N_COMPRESSIONS);
	config.isa = choice_take("isa", &isa_name, isa_names, N_ISAS);
	fill_defaults();
	check();
}
