// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/print_guard.h"

#include "dat/format_check.h"

#define MAX_WIDTH 4096
#define MAX_DOUBTFUL_ARGUMENTS 64
#define MAX_INDEXED_BYTES (1 << 24)
/* The KVM plugin has a buffer for an instruction of 1 to 15 bytes. */
#define MAX_INSTRUCTION_SIZE 15
#define PRINTK_ALIGNMENT 4

/* What the library will compute. Without a record, fields are not known. */
struct value {
	uint64_t number;
	bool is_known;
};

struct guard {
	struct tep_event *format;
	const struct tep_record *record;
	bool is_safe;
};

static const struct value unknown;

static struct value evaluate(struct guard *guard, const struct tep_print_arg *arg);

static struct value known(uint64_t number)
{
	return (struct value){number, true};
}

static void require_at_most(struct guard *guard, struct value value, uint64_t most)
{
	guard->is_safe &= value.is_known && value.number <= most;
}

static struct value load(const struct guard *guard, uint64_t offset, uint64_t size)
{
	if (!guard->record)
		return unknown;
	if (offset + size > (uint64_t)guard->record->size)
		return known(0);
	return known(tep_read_number(guard->format->tep, (const char *)guard->record->data + offset,
				     (int)size));
}

static struct value load_field(const struct guard *guard, const struct tep_format_field *field)
{
	return field ? load(guard, field->offset, field->size) : unknown;
}

static const struct tep_format_field *field_named(const struct guard *guard, const char *name)
{
	return tep_find_any_field(guard->format, name);
}

static struct value dynamic_length(const struct guard *guard, const struct tep_format_field *field)
{
	const struct value location = load_field(guard, field);

	return location.is_known && field->size == sizeof(uint32_t) ? known(location.number >> 16)
								    : unknown;
}

/* How many bytes of the record are left from the start of an array. */
static uint64_t room_at(const struct guard *guard, const struct tep_print_arg *array)
{
	const bool is_dynamic = array->type == TEP_PRINT_DYNAMIC_ARRAY;
	const struct tep_format_field *field =
		is_dynamic ? array->dynarray.field : field_named(guard, array->field.name);

	if (!field)
		return 0;
	if (!guard->record)
		return is_dynamic ? 0 : field->size;

	const uint64_t base =
		field->flags & TEP_FIELD_IS_RELATIVE ? field->offset + field->size : 0;
	const uint64_t offset = is_dynamic ? base + (load_field(guard, field).number & UINT16_MAX)
					   : (uint64_t)field->offset;

	return guard->record->size - MIN(offset, (uint64_t)guard->record->size);
}

static void check_array(struct guard *guard, const struct tep_print_arg *array, struct value count,
			struct value element_size)
{
	require_at_most(guard, element_size, sizeof(uint64_t));
	if (array->type == TEP_PRINT_FIELD || array->type == TEP_PRINT_DYNAMIC_ARRAY)
		require_at_most(guard, count, room_at(guard, array) / MAX(element_size.number, 1));
	else
		guard->is_safe = false;
}

/* The library only ever masks, whatever the sign. */
static struct value cast(struct value value, const char *type)
{
	static const struct {
		const char *names[4];
		uint64_t mask;
	} types[] = {{{"u8", "s8", "char"}, UINT8_MAX},
		     {{"u16", "s16", "short"}, UINT16_MAX},
		     {{"u32", "s32", "int"}, UINT32_MAX}};
	const char *bare = g_str_has_prefix(type, "unsigned ") ? type + strlen("unsigned ") : type;

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (!strcmp(bare, types[i].names[2]) || g_strv_contains(types[i].names, type))
			value.number &= types[i].mask;
	return value;
}

static const struct tep_print_arg *uncast(const struct tep_print_arg *arg)
{
	while (arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg;
}

/* The library checks the element against the record's size, but as an int. */
static struct value evaluate_index(struct guard *guard, const struct tep_print_arg_op *op)
{
	const struct tep_print_arg *array = uncast(op->left);
	const struct tep_format_field *field =
		array->type == TEP_PRINT_FIELD ? field_named(guard, array->field.name) : NULL;
	const struct value index = evaluate(guard, op->right);

	evaluate(guard, array);
	require_at_most(guard, index, MAX_INDEXED_BYTES / (field ? MAX(field->elementsize, 1) : 1));
	if (!field || array != op->left || !guard->is_safe)
		return unknown;
	return load(guard, field->offset + index.number * field->elementsize, field->elementsize);
}

static struct value evaluate_choice(struct guard *guard, const struct tep_print_arg_op *op)
{
	const struct value condition = evaluate(guard, op->left);

	if (!op->right || op->right->type != TEP_PRINT_OP) {
		guard->is_safe = false;
		return unknown;
	}
	if (condition.is_known)
		return evaluate(guard, condition.number ? op->right->op.left : op->right->op.right);
	evaluate(guard, op->right->op.left);
	evaluate(guard, op->right->op.right);
	return unknown;
}

static struct value compare(const char *op, uint64_t a, uint64_t b)
{
	const bool may_equal = op[1] == '=';

	switch (*op) {
	case '<':
		return known(a < b || (may_equal && a == b));
	case '>':
		return known(a > b || (may_equal && a == b));
	case '=':
		return known(a == b);
	case '!':
		return known(may_equal ? a != b : !b);
	default:
		return unknown;
	}
}

static struct value calculate(const char *op, uint64_t a, uint64_t b)
{
	const bool doubled = op[1] == *op;

	if (doubled && (*op == '<' || *op == '>'))
		return b >= CHAR_BIT * sizeof(a) ? unknown : known(*op == '<' ? a << b : a >> b);
	switch (*op) {
	case '+':
		return known(a + b);
	case '-':
		return known(a - b);
	case '*':
		return known(a * b);
	case '/':
		return b ? known(a / b) : unknown;
	case '%':
		return b ? known(a % b) : unknown;
	case '~':
		return known(~b);
	case '&':
		return known(doubled ? a && b : a & b);
	case '|':
		return known(doubled ? a || b : a | b);
	default:
		return compare(op, a, b);
	}
}

static struct value evaluate_op(struct guard *guard, const struct tep_print_arg_op *op)
{
	if (*op->op == '[')
		return evaluate_index(guard, op);
	if (*op->op == '?')
		return evaluate_choice(guard, op);

	const struct value left = evaluate(guard, op->left), right = evaluate(guard, op->right);

	if (*op->op == '/' || *op->op == '%')
		guard->is_safe &= right.is_known && right.number;
	return left.is_known && right.is_known ? calculate(op->op, left.number, right.number)
					       : unknown;
}

static struct value evaluate(struct guard *guard, const struct tep_print_arg *arg)
{
	switch (arg->type) {
	case TEP_PRINT_NULL:
		return known(0);
	case TEP_PRINT_ATOM:
		return known(strtoull(arg->atom.atom, NULL, 0));
	case TEP_PRINT_FIELD:
		return load_field(guard, field_named(guard, arg->field.name));
	case TEP_PRINT_TYPE:
		return cast(evaluate(guard, arg->typecast.item), arg->typecast.type);
	case TEP_PRINT_OP:
		return evaluate_op(guard, &arg->op);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return dynamic_length(guard, arg->dynarray.field);
	case TEP_PRINT_FLAGS:
		evaluate(guard, arg->flags.field);
		break;
	case TEP_PRINT_SYMBOL:
		evaluate(guard, arg->symbol.field);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		check_array(guard, arg->hex.field, evaluate(guard, arg->hex.size), known(1));
		break;
	case TEP_PRINT_INT_ARRAY:
		check_array(guard, arg->int_array.field, evaluate(guard, arg->int_array.count),
			    evaluate(guard, arg->int_array.el_size));
		break;
	case TEP_PRINT_CPUMASK:
		guard->is_safe &=
			dynamic_length(guard, field_named(guard, arg->bitmask.bitmask)).number > 0;
		break;
	case TEP_PRINT_FUNC:
		for (const struct tep_print_arg *given = arg->func.args; given; given = given->next)
			evaluate(guard, given);
		break;
	default:
		break;
	}
	return unknown;
}

static struct cursor string_cursor(const char *string)
{
	return cursor_over(string, string ? strlen(string) : 0, false);
}

/*
 * With a negative width, the library leaves that argument out of its call of printf(). Some
 * versions take no argument for %c or %+d, so after those a width can be any of several.
 */
static void check_widths(struct guard *guard)
{
	struct cursor string = string_cursor(guard->format->print_fmt.format);
	const struct tep_print_arg *earliest = guard->format->print_fmt.args;
	int n_doubtful = 0;

	for (struct conversion next; guard->is_safe && conversion_next(&string, &next);) {
		const struct tep_print_arg *width = next.has_star ? earliest : NULL;
		const int n_taken = 1 + next.has_star;

		guard->is_safe = !width || n_doubtful <= MAX_DOUBTFUL_ARGUMENTS;
		for (int i = 0; width && i <= n_doubtful; i++, width = width->next)
			require_at_most(guard, evaluate(guard, width),
					next.extension == 'h' ? INT_MAX : MAX_WIDTH);
		n_doubtful += next.is_known ? 0 : n_taken;
		for (int i = 0; earliest && next.is_known && i < n_taken; i++)
			earliest = earliest->next;
	}
}

bool print_is_safe(struct tep_event *format, const struct tep_record *record)
{
	struct guard guard = {format, record, true};

	if (format->handler && !strcmp(format->name, "kvm_emulate_insn")) {
		struct value length = load_field(&guard, field_named(&guard, "len"));

		length.number--;
		require_at_most(&guard, length, MAX_INSTRUCTION_SIZE - 1);
	}
	if (format->flags & TEP_EVENT_FL_FAILED)
		return guard.is_safe;
	for (const struct tep_print_arg *arg = format->print_fmt.args; arg; arg = arg->next)
		evaluate(&guard, arg);
	check_widths(&guard);
	return guard.is_safe;
}

bool print_needs_guard(struct tep_event *format)
{
	return !print_is_safe(format, NULL);
}

bool printk_is_safe(struct tep_event *format, const struct tep_record *record, const char *string)
{
	struct guard guard = {format, record, true};
	const struct tep_format_field *buffer = tep_find_field(format, "buf");
	struct cursor in = string_cursor(string);

	if (!buffer || !tep_find_field(format, "fmt") || !tep_find_field(format, "ip") ||
	    buffer->offset % PRINTK_ALIGNMENT || !conversions_are_safe(in))
		return false;

	uint64_t at = buffer->offset;
	bool in_step = true;

	for (struct conversion next; conversion_next(&in, &next);) {
		const int n_longs = next.letter == 'p' ? 1 : next.n_longs;

		/* Once the library has lost its place, any argument could become a width. */
		in_step &= next.is_packed;
		guard.is_safe &= in_step || !next.has_star;
		if (!in_step || at >= (uint64_t)record->size)
			continue;
		if (next.has_star || next.letter != 's')
			at = (at + PRINTK_ALIGNMENT - 1) / PRINTK_ALIGNMENT * PRINTK_ALIGNMENT;
		if (next.has_star) {
			require_at_most(&guard, load(&guard, at, sizeof(int32_t)), MAX_WIDTH);
			at += sizeof(int32_t);
		}
		if (next.letter == 's')
			at += strlen((const char *)record->data + at) + 1;
		else
			at += n_longs == 1 ? (size_t)tep_get_long_size(format->tep)
			      : n_longs	   ? sizeof(int64_t)
					   : sizeof(int32_t);
	}
	return guard.is_safe;
}
