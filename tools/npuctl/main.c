// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "npuctl.h"

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "in", required_argument, NULL, 'I' },
	{ "out", required_argument, NULL, 'O' },
	{ "signal", required_argument, NULL, 'e' },
	{ "seed", required_argument, NULL, 's' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "timeout", required_argument, NULL, 't' },
	{ "json", no_argument, NULL, 'j' },
	{ "output", required_argument, NULL, 'o' },
	{ "i0", required_argument, NULL, '0' },
	{ "i1", required_argument, NULL, '1' },
	{ "i0-format", required_argument, NULL, 'f' },
	{ "kernel", required_argument, NULL, 'k' },
	{ "lock", required_argument, NULL, 'l' },
	{ "until", required_argument, NULL, 'u' },
	{ "links", required_argument, NULL, 'L' },
	{ "heatmap", required_argument, NULL, 'H' },
	{ "trace", required_argument, NULL, 'T' },
	{ "unicast", no_argument, NULL, 'U' },
	{ "send-order", required_argument, NULL, 'S' },
	{ "until-op", required_argument, NULL, 'P' },
	{ "interval", required_argument, NULL, 'i' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

#define LOWERING_USAGE                                         \
	"INPUT [--unicast] [--send-order tid-dest|dest-tid]\n" \
	"           [--kernel NAME=gemm:MxNxK|FILE.s]... [--lock NAME=STATE]..."

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	/* The letters of the long options that it takes. */
	const char *options;
	bool needs_input, needs_output;
	const char *usage, *purpose;
} commands[] = {
	{ "run", command_run, "dIOesrtjkluLHTUSP", true, false,
	  "INPUT [--device sim|PATH] [--in NAME=FILE]... [--out NAME=FILE]...\n"
	  "           [--seed N] [--repeat N] [--timeout MS] [--trace FILE.json] [--json]\n"
	  "    schedules:   [--signal EVENT]... [--until-op ID]\n"
	  "    on the mesh: [--links FILE.tsv] [--heatmap FILE.svg]\n"
	  "    tasks:       [--unicast] [--send-order tid-dest|dest-tid]\n"
	  "    modules:     [--kernel NAME=gemm:MxNxK|FILE.s]... [--lock NAME=STATE]...\n"
	  "                 [--until NAME=STATE]...",
	  "Run a schedule, a spatial task's folder or a .mlir module. Buffers start as zeros,\n"
	  "    or as seeded values; then --in files are applied in order. A FILE ending in .npy\n"
	  "    is a NumPy array, and any other raw bytes." },
	{ "check", command_check, "jklUS", true, false, LOWERING_USAGE " [--json]",
	  "Validate a schedule, a task or a module. Needs no device." },
	{ "compile", command_compile, "oklUS", true, true, LOWERING_USAGE " -o FILE",
	  "Write the descriptor stream of a schedule, a task or a module." },
	{ "dump", command_dump, "j", true, false, "FILE [--json]",
	  "Decode a descriptor stream or a devcoredump." },
	{ "as", command_as, "o", true, true, "PROGRAM.s -o FILE", "Assemble a DPU program." },
	{ "dis", command_dis, "o", true, false, "FILE [-o PROGRAM.s]",
	  "Disassemble a DPU program." },
	{ "dpu", command_dpu, "01fodrtj", true, true,
	  "PROGRAM.s [--i0 FILE] [--i0-format bytes|i32|beats] [--i1 FILE] -o FILE\n"
	  "           [--device sim|PATH] [--repeat N] [--timeout MS] [--json]",
	  "Run a DPU program, as text or assembled, on files." },
	{ "info", command_info, "dj", false, false, "[--device sim|PATH] [--json]",
	  "Describe the NPUs on the PCI bus, and the device that would be used." },
	{ "top", command_top, "irj", false, false, "[--interval MS] [--repeat N] [--json]",
	  "Show each process's use of the NPUs: once, or on a terminal until interrupted." },
	{ "bench", command_bench, "dj", false, false, "[--device sim|PATH] [--json]",
	  "Measure a device's latency, throughput and GEMM rate." },
};

#define COMMANDS (sizeof(commands) / sizeof(commands[0]))

static void print_usage(FILE *out, const struct command *command)
{
	fprintf(out, "npuctl %s %s\n    %s\n", command->name, command->usage, command->purpose);
}

static int print_help(FILE *out, int status)
{
	for (size_t i = 0; i < COMMANDS; i++)
		print_usage(out, &commands[i]);
	fputs("\nThe device is $NPURT_DEVICE, or else the first NPU, or else the simulator.\n"
	      "Exit status: 0 done, 1 bad input or a failed job, 2 bad usage.\n",
	      out);
	return status;
}

static PRINTF_LIKE(2, 3) _Noreturn void misuse(const struct command *command, const char *format,
					       ...)
{
	va_list arguments;

	va_start(arguments, format);
	fprintf(stderr, "npuctl %s: ", command->name);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fprintf(stderr, "\nusage: npuctl %s %s\n", command->name, command->usage);
	exit(EXIT_USAGE);
}

static const char *option_name(int letter)
{
	const struct option *option = long_options;

	while (option->val != letter)
		option++;
	return option->name;
}

static uint64_t number(const struct command *command, int letter, uint64_t min, uint64_t max)
{
	unsigned long long value;
	char *end;

	errno = 0;
	value = strtoull(optarg, &end, strncasecmp(optarg, "0x", 2) ? 10 : 16);
	if (*optarg < '0' || *optarg > '9' || *end || errno || value < min || value > max)
		misuse(command, "--%s takes a number from %ju to %ju, not '%s'",
		       option_name(letter), (uintmax_t)min, (uintmax_t)max, optarg);
	return value;
}

static void append(struct assignments *list, const char *text)
{
	list->at = check_memory(reallocarray(list->at, list->count + 1, sizeof(*list->at)));
	list->at[list->count++] = text;
}

static enum npu_stream_format stream_format(const struct command *command)
{
	for (unsigned int format = 0; format < NPU_STREAM_GEMM; format++)
		if (!strcmp(optarg, npu_stream_format_name(format)))
			return format;
	misuse(command, "--i0-format is bytes, i32 or beats, not '%s'", optarg);
}

static void take_module_option(const struct command *command, int letter, struct options *options)
{
	const char *equals = strchr(optarg, '=');
	int64_t state;

	if (letter == 'k') {
		if (!equals || !is_kernel(equals + 1))
			misuse(command, "--kernel takes NAME=gemm:MxNxK or NAME=FILE.s, not '%s'",
			       optarg);
		append(&options->kernels, optarg);
		return;
	}
	if (!equals || !parse_lock_state(equals + 1, &state))
		misuse(command, "--%s takes NAME=STATE, where STATE is an integer, not '%s'",
		       option_name(letter), optarg);
	append(letter == 'l' ? &options->locks : &options->until, optarg);
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The operand that comes first says it all, so "tid" and "tid-first" do too. */
static unsigned int send_order(const struct command *command)
{
	if (starts_with(optarg, "tid"))
		return NPURT_TASK_TENSOR_FIRST;
	if (starts_with(optarg, "dest"))
		return NPURT_TASK_NODE_FIRST;
	misuse(command, "--send-order is tid-dest or dest-tid, not '%s'", optarg);
}

static void take_option(const struct command *command, int letter, struct options *options)
{
	switch (letter) {
	case 'd':
		options->device = optarg;
		break;
	case 'I':
	case 'O':
		if (!strchr(optarg, '=') || !strchr(optarg, '=')[1])
			misuse(command, "--%s takes NAME=FILE, not '%s'", option_name(letter),
			       optarg);
		append(letter == 'I' ? &options->in : &options->out, optarg);
		break;
	case 'e':
		append(&options->signals, optarg);
		break;
	case 'k':
	case 'l':
	case 'u':
		take_module_option(command, letter, options);
		break;
	case 's':
		options->seeded = true;
		options->seed = number(command, letter, 0, UINT64_MAX);
		break;
	case 'r':
		options->repeat_given = true;
		options->repeat = number(command, letter, 1, UINT_MAX);
		break;
	case 'i':
		options->interval_ms = number(command, letter, 1, UINT_MAX);
		break;
	case 't':
		options->timeout_ms = number(command, letter, 1, UINT_MAX);
		break;
	case 'j':
		options->json = true;
		break;
	case 'L':
		options->links = optarg;
		break;
	case 'H':
		options->heatmap = optarg;
		break;
	case 'T':
		options->trace = optarg;
		break;
	case 'P':
		options->until_op = optarg;
		break;
	case 'U':
		options->task_flags |= NPURT_TASK_UNICAST;
		break;
	case 'S':
		options->task_flags = (options->task_flags & NPURT_TASK_UNICAST) |
				      send_order(command);
		break;
	case 'o':
		options->output = optarg;
		break;
	case '0':
		options->i0 = optarg;
		break;
	case '1':
		options->i1 = optarg;
		break;
	default:
		options->i0_format = stream_format(command);
	}
}

/* optind cannot say which word was refused: it has passed -x, but is still at -seed. */
static const char *first_option(char **words)
{
	while ((*words)[0] != '-' || !(*words)[1])
		words++;
	return *words;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	static struct options options = { .repeat = 1, .interval_ms = 1000 };
	int letter, unread = optind;

	while ((letter = getopt_long(argc, argv, ":o:h", long_options, NULL)) != -1) {
		if (letter == 'h') {
			print_usage(stdout, command);
			return EXIT_SUCCESS;
		}
		if (letter == ':')
			misuse(command, "%s needs a value", argv[optind - 1]);
		if (letter == '?')
			misuse(command, "unknown option %s", first_option(argv + unread));
		if (!strchr(command->options, letter))
			misuse(command, "this command takes no --%s", option_name(letter));
		take_option(command, letter, &options);
		unread = optind;
	}

	if (command->needs_input && optind == argc)
		misuse(command, "the input file is missing");
	options.input = command->needs_input ? argv[optind++] : NULL;
	if (optind < argc)
		misuse(command, "unexpected argument '%s'", argv[optind]);
	if (command->needs_output && !options.output)
		misuse(command, "-o FILE is missing");
	if (options.kernels.count + options.locks.count + options.until.count &&
	    !npurt_is_module_path(options.input))
		misuse(command,
		       "--kernel, --lock and --until are for a module, whose name ends in .mlir");
	if (options.task_flags && options.input && !access(options.input, F_OK) &&
	    !npurt_is_task_path(options.input))
		misuse(command,
		       "--unicast and --send-order are for a spatial task, which is a folder");
	return command->run(&options);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return print_help(stderr, EXIT_USAGE);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return print_help(stdout, EXIT_SUCCESS);
	if (!strcmp(argv[1], "--version")) {
		printf("npuctl %s\n", npurt_version());
		return EXIT_SUCCESS;
	}

	for (size_t i = 0; i < COMMANDS; i++)
		if (!strcmp(argv[1], commands[i].name))
			return run_command(&commands[i], argc - 1, argv + 1);
	fprintf(stderr, "npuctl: there is no command '%s'; see npuctl --help\n", argv[1]);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	/* A file that took the place of a closed stream would get what is printed. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return EXIT_FAILURE;

	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die("npuctl: cannot write the standard output: %s", strerror(errno));
	outputs_commit();
	return status;
}
