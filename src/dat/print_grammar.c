// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The part of C that libtraceevent parses in a print format without taking a path of error, as
 * those paths are where it crashes. For anything else it would print the bare fields anyway.
 */
#include "base/array.h"
#include "dat/format_check.h"

/* The library recurses for each operator and parenthesis. */
#define MAX_DEPTH 256
#define MAX_DIVISOR_BITS 63

enum token {
	TOKEN_END,
	TOKEN_BAD,
	TOKEN_WORD,
	TOKEN_STRING,
	TOKEN_CHARACTER,
	TOKEN_SIGN,
};

struct parser {
	struct cursor rest, text; /* after the current token, and of it */
	enum token token;
	const GArray *fields;
	int depth, n_fields_met;
	bool in_table, met_unknown_field;
};

static bool expression(struct parser *parser);
static bool primary(struct parser *parser);

/* The library takes a quote after an escaped backslash to be escaped too. */
static size_t quoted_length(struct cursor in)
{
	const uint8_t quote = *in.at;

	for (size_t i = 1; i < cursor_left(&in); i++) {
		if (!g_ascii_isprint(in.at[i]) && in.at[i] != '\n')
			break;
		if (in.at[i] == quote && in.at[i - 1] != '\\')
			return i + 1;
		if (in.at[i] == quote && i > 2 && in.at[i - 2] == '\\')
			break;
	}
	return 0;
}

static size_t sign_length(struct cursor in)
{
	const char first = (char)cursor_uint(&in, 1), second = (char)cursor_uint(&in, 1);

	if (first == '-' && second == '>')
		return 2;
	if (second == '=' && strchr("-+|&<>!=", first))
		return 2;
	if (second == first && strchr("-+|&<>", first))
		return 2 + (strchr("<>", first) && cursor_uint(&in, 1) == '=');
	return 1;
}

static bool is_final_space(struct cursor in)
{
	while (cursor_left(&in) && g_ascii_isspace(*in.at))
		in.at++;
	return !cursor_left(&in);
}

static void advance(struct parser *parser)
{
	struct cursor *in = &parser->rest;
	size_t length = 0;

	while (cursor_left(in) && (*in->at == ' ' || *in->at == '\t'))
		in->at++;
	while (length < cursor_left(in) &&
	       (g_ascii_isalnum(in->at[length]) || in->at[length] == '_'))
		length++;
	if (length) {
		parser->token = TOKEN_WORD;
	} else if (is_final_space(*in)) {
		parser->token = TOKEN_END;
	} else if (*in->at == '"' || *in->at == '\'') {
		length = quoted_length(*in);
		parser->token = !length		 ? TOKEN_BAD
				: *in->at == '"' ? TOKEN_STRING
						 : TOKEN_CHARACTER;
	} else {
		parser->token = g_ascii_isgraph(*in->at) ? TOKEN_SIGN : TOKEN_BAD;
		length = parser->token == TOKEN_SIGN ? sign_length(*in) : 0;
	}
	parser->text = cursor_take(in, length);
	/* Three words that the library turns into strings. */
	if (parser->token == TOKEN_WORD &&
	    memmem(parser->text.at, length, "_PR_FMT", strlen("_PR_FMT")))
		parser->token = TOKEN_BAD;
}

static bool is(const struct parser *parser, const char *text)
{
	return cursor_left(&parser->text) && *parser->text.at == (uint8_t)*text &&
	       cursor_equals(&parser->text, text);
}

static bool is_any(const struct parser *parser, const char *const *texts)
{
	while (*texts && !is(parser, *texts))
		texts++;
	return *texts;
}

#define IS_ANY(parser, ...) is_any(parser, (const char *const[]){__VA_ARGS__, NULL})

static bool take(struct parser *parser, const char *text)
{
	if (!is(parser, text))
		return false;
	advance(parser);
	return true;
}

static bool take_token(struct parser *parser, enum token token)
{
	if (parser->token != token)
		return false;
	advance(parser);
	return true;
}

static const struct field_name *field(struct parser *parser)
{
	if (parser->token != TOKEN_WORD || parser->in_table)
		return NULL;
	array_for_each(const struct field_name, known, parser->fields)
		if (cursor_left(&known->name) == cursor_left(&parser->text) &&
		    !memcmp(known->name.at, parser->text.at, cursor_left(&known->name))) {
			advance(parser);
			parser->n_fields_met++;
			return known;
		}
	advance(parser);
	/* The tracer's own events name members of structs, of which they list only the members. */
	parser->met_unknown_field = !is(parser, ".");
	return NULL;
}

static bool strings(struct parser *parser, GByteArray *content)
{
	if (parser->token != TOKEN_STRING)
		return false;
	for (; parser->token == TOKEN_STRING; advance(parser))
		if (content)
			g_byte_array_append(content, parser->text.at + 1,
					    cursor_left(&parser->text) - 2);
	return true;
}

/* The entries of __print_flags() or __print_symbolic(), each after a comma. */
static bool table(struct parser *parser)
{
	bool fine = take(parser, ",");

	parser->in_table = true;
	while (fine && take(parser, "{")) {
		fine = expression(parser) && take(parser, ",") && primary(parser) &&
		       take(parser, "}");
		if (!take(parser, ","))
			break;
	}
	parser->in_table = false;
	return fine;
}

/* For any other type, version 1.7.1 reads a token that it has freed. */
static bool size_of(struct parser *parser)
{
	const bool is_unsigned = take(parser, "unsigned");

	return take(parser, "long") || is_unsigned;
}

static bool operand(struct parser *parser)
{
	const int depth = parser->depth;

	while (IS_ANY(parser, "-", "+", "~") || (is(parser, "!") && !parser->in_table)) {
		parser->depth++;
		advance(parser);
	}

	const bool fine = primary(parser);

	parser->depth = depth;
	return fine;
}

/* What a plugin's function will read from. */
static bool pointer(struct parser *parser)
{
	if (take(parser, "(") &&
	    !(take_token(parser, TOKEN_WORD) && take(parser, "*") && take(parser, ")")))
		return false;
	return is(parser, "__get_dynamic_array") && primary(parser);
}

/* Up to the closing parenthesis. The last few are from the library's plugins. */
static bool arguments(struct parser *parser, const struct parser *name)
{
	if (IS_ANY(name, "__get_str", "__get_rel_str", "__get_bitmask", "__get_rel_bitmask",
		   "__get_cpumask", "__get_rel_cpumask", "__get_dynamic_array",
		   "__get_rel_dynamic_array", "__get_dynamic_array_len",
		   "__get_rel_dynamic_array_len", "__get_sockaddr", "__get_sockaddr_rel")) {
		const struct field_name *located = field(parser);

		return located && located->is_dynamic;
	}
	if (is(name, "sizeof"))
		return size_of(parser);
	if (parser->in_table)
		return false;
	if (is(name, "__print_flags"))
		return expression(parser) && take(parser, ",") && strings(parser, NULL) &&
		       table(parser);
	if (is(name, "__print_symbolic"))
		return expression(parser) && table(parser);
	if (IS_ANY(name, "__print_hex", "__print_hex_str"))
		return expression(parser) && take(parser, ",") && expression(parser);
	if (is(name, "__print_array"))
		return expression(parser) && take(parser, ",") && expression(parser) &&
		       take(parser, ",") && expression(parser);
	if (is(name, "__builtin_expect"))
		return operand(parser) && take(parser, ",") && take_token(parser, TOKEN_WORD);
	if (is(name, "scsi_trace_parse_cdb"))
		return primary(parser) && take(parser, ",") && pointer(parser) &&
		       take(parser, ",") && primary(parser);
	if (is(name, "__le16_to_cpup"))
		return pointer(parser);
	return IS_ANY(name, "is_writable_pte", "jbd2_dev_to_name", "jiffies_to_msecs",
		      "xen_hypercall_name") &&
	       primary(parser);
}

static bool starts_primary(const struct parser *parser)
{
	return (parser->token >= TOKEN_WORD && parser->token <= TOKEN_CHARACTER) || is(parser, "(");
}

/* After the opening parenthesis: a type, or a word that looks like one, and the closing one. */
static bool take_type(struct parser *parser)
{
	struct parser ahead = *parser;

	if (is(&ahead, "REC") || !take_token(&ahead, TOKEN_WORD))
		return false;
	while (take_token(&ahead, TOKEN_WORD))
		;
	take(&ahead, "*");
	if (!take(&ahead, ")"))
		return false;
	*parser = ahead;
	return true;
}

/* After the opening parenthesis: REC, a type, or an expression. */
static bool parenthesised(struct parser *parser)
{
	struct parser ahead = *parser;

	if (take(&ahead, "REC") && take(&ahead, ")")) {
		*parser = ahead;
		return take(parser, "->") && field(parser);
	}
	if (take_type(parser))
		return !starts_primary(parser) || primary(parser);
	return expression(parser) && take(parser, ")") && !starts_primary(parser);
}

static bool word_or_call(struct parser *parser)
{
	const struct parser name = *parser;

	if (take(parser, "REC"))
		return take(parser, "->") && field(parser);
	if (!take_token(parser, TOKEN_WORD))
		return false;
	if (!take(parser, "("))
		return true;
	return arguments(parser, &name) && take(parser, ")") && !is(parser, "[");
}

static bool primary(struct parser *parser)
{
	if (parser->depth++ >= MAX_DEPTH)
		return false;

	const bool fine = take(parser, "(")
				  ? parenthesised(parser)
				  : strings(parser, NULL) || take_token(parser, TOKEN_CHARACTER) ||
					    word_or_call(parser);

	parser->depth--;
	return fine;
}

/* The library works these out only as it prints, which is guarded; a cast of a constant too. */
static bool starts_variable(struct parser ahead)
{
	while (take(&ahead, "(")) {
		struct parser cast = ahead;

		if (take_type(&cast))
			return starts_primary(&cast);
	}
	return IS_ANY(&ahead, "REC", "__get_dynamic_array_len");
}

/* 0 if it is no number. For sizeof, the largest that it can be. */
static uint64_t take_factor(struct parser *parser)
{
	if (take(parser, "sizeof"))
		return take(parser, "(") && size_of(parser) && take(parser, ")") ? sizeof(uint64_t)
										 : 0;

	g_autofree char *word = cursor_dup_text(&parser->text);

	return take_token(parser, TOKEN_WORD) ? g_ascii_strtoull(word, NULL, 0) : 0;
}

/*
 * The library divides constants as it parses, and groups from the right: to it, 1 / 2 / 4 divides
 * by 2 / 4, and 1 / 2 * 2 - 4 by 2 * 2 - 4. So a constant divisor must be a product of numbers
 * that nothing divides, and which ends the expression unless it is in parentheses.
 */
static bool is_safe_divisor(struct parser ahead)
{
	int n_open = 0, n_bits = 0;
	bool is_open_ended = false;

	for (bool is_shift = false, is_first = true;; is_first = false) {
		if (is_first ? starts_variable(ahead) : !n_open && is(&ahead, "REC"))
			return true;
		while (take(&ahead, "("))
			n_open++;

		const uint64_t number = take_factor(&ahead);

		n_bits += is_shift ? (int)MIN(number, MAX_DIVISOR_BITS + 1)
				   : (int)g_bit_storage(number);
		if (!number || n_bits > MAX_DIVISOR_BITS)
			return false;
		while (n_open && take(&ahead, ")"))
			n_open--;
		if (is_shift && (n_open || is(&ahead, "*")))
			return false;
		is_shift = n_open && take(&ahead, "<<");
		if (!is_shift && !take(&ahead, "*"))
			break;
		is_open_ended |= !n_open;
	}
	if (n_open || starts_primary(&ahead))
		return false;
	return is_open_ended ? ahead.token == TOKEN_END || IS_ANY(&ahead, ",", ")", ":")
			     : !IS_ANY(&ahead, "/", "%", "[");
}

static bool indexed_operand(struct parser *parser)
{
	return operand(parser) &&
	       (parser->in_table || !take(parser, "[") || (primary(parser) && take(parser, "]")));
}

static bool expression(struct parser *parser)
{
	const int depth = parser->depth, n_fields_before = parser->n_fields_met;
	bool fine = indexed_operand(parser);

	/* The library takes later operands apart, even in parentheses, but never the first. */
	for (bool follows_field = parser->n_fields_met > n_fields_before;
	     fine && parser->token == TOKEN_SIGN && !IS_ANY(parser, ",", ")");
	     follows_field = false) {
		parser->depth++;
		if (IS_ANY(parser, "|", "&", "<<", ">>", "+", "-", "==", "!=", "<", ">",
			   "<=", ">=", "&&", "||") ||
		    (!parser->in_table && IS_ANY(parser, "*", "^"))) {
			advance(parser);
			fine = indexed_operand(parser);
		} else if (!parser->in_table && (take(parser, "/") || take(parser, "%"))) {
			fine = (follows_field || is_safe_divisor(*parser)) &&
			       indexed_operand(parser);
		} else if (!parser->in_table && take(parser, "?")) {
			fine = expression(parser) && take(parser, ":") && operand(parser);
		} else {
			break;
		}
	}
	parser->depth = depth;
	return fine;
}

enum print_verdict print_grammar_check(struct cursor text, const GArray *fields)
{
	g_autoptr(GByteArray) string = g_byte_array_new();
	struct parser parser = {.rest = text, .fields = fields};

	advance(&parser);

	bool fine = strings(&parser, string) &&
		    conversions_are_safe(cursor_over(string->data, string->len, false));

	while (fine && take(&parser, ","))
		fine = expression(&parser);
	if (parser.met_unknown_field)
		return PRINT_UNKNOWN_FIELD;
	return fine && parser.token == TOKEN_END ? PRINT_SAFE : PRINT_UNSUPPORTED;
}
