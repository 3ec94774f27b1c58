/* What an editor does with a JavaScript file: parses it, finds what to highlight, and parses again after each edit. */
#include "driver.h"
#include "tree_sitter/api.h"

enum { BYTES = 700 << 10, EDITS = 30, DEPTH = 4 };

const TSLanguage *tree_sitter_javascript(void);

static const char HIGHLIGHTS[] = "(function_declaration name: (identifier) @function) (string) @string (number) @number "
                                 "(call_expression function: (member_expression property: (_) @method)) "
                                 "[\"if\" \"for\" \"return\" \"const\"] @keyword";

/* A capital letter stands for an expression, a name, a digit or a block. The first two of each list do not nest. */
static const char *const EXPRESSIONS[] = { "N", "D", "'N N'", "N.N(E, E)", "(E + E * D)", "[E, E]", "({ N: E, N })",
                                           "((N) => E)", "(E < E ? E : E)", "`N ${E}`", "(new N(E))" };
static const char *const STATEMENTS[] = { "const N = E;\n", "N.N = E;\n", "return E;\n", "// N N N\nN(E);\n",
                                          "if (E) B else B", "for (const N of E) B", "try B catch (N) B" };

static char *write_code(char *end, const char *pattern, int depth)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == 'E') {
            end = write_code(end, EXPRESSIONS[random_below(depth < DEPTH ? COUNT(EXPRESSIONS) : 2)], depth + 1);
        } else if (*pattern == 'N') {
            end = stpcpy(write_word(end, random_skewed(3000)), "x");
        } else if (*pattern == 'D') {
            *end++ = (char) ('0' + random_below(10));
        } else if (*pattern == 'B') {
            end = stpcpy(end, "{\n");
            for (uint32_t count = 1 + random_below(3); count > 0; count--) {
                end = write_code(end, STATEMENTS[random_below(depth < DEPTH ? COUNT(STATEMENTS) : 2)], depth + 1);
            }
            end = stpcpy(end, "}\n");
        } else {
            *end++ = *pattern;
        }
    }
    return end;
}

static void highlight(const TSTree *tree)
{
    uint32_t error_offset, capture;
    TSQueryError error;
    TSQuery *query = ts_query_new(tree_sitter_javascript(), HIGHLIGHTS, sizeof HIGHLIGHTS - 1, &error_offset, &error);
    TSQueryCursor *cursor = ts_query_cursor_new();
    TSQueryMatch match;
    uint64_t hash = 0;

    CHECK(query != NULL);
    ts_query_cursor_exec(cursor, query, ts_tree_root_node(tree));
    while (ts_query_cursor_next_capture(cursor, &match, &capture)) {
        uint32_t found[] = { match.captures[capture].index, ts_node_start_byte(match.captures[capture].node) };

        hash = hash_of(hash, found, sizeof found);
    }
    printf("highlights hash %016" PRIx64 "\n", hash);
}

/* Types over the letter that ends a name. */
static void edit(char *code, TSTree *tree)
{
    uint32_t at = (uint32_t) (strchr(code + random_below(BYTES - 1000), 'x') - code);
    TSPoint start = { 0, at };

    for (char *line = code; (line = memchr(line, '\n', (size_t) (code + at - line))) != NULL; start.row++) {
        start.column = (uint32_t) (code + at - ++line);
    }
    TSPoint end = { start.row, start.column + 1 };

    code[at] = 'z';
    ts_tree_edit(tree, &(TSInputEdit) { at, at + 1, at + 1, start, end, end });
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    char *code = allocate(2 * BYTES), *end = code;
    TSParser *parser = ts_parser_new();

    while (end < code + BYTES) {
        end = write_code(end, "function N(N, N) B", 0);
    }
    CHECK(ts_parser_set_language(parser, tree_sitter_javascript()));
    TSTree *tree = ts_parser_parse_string(parser, NULL, code, (uint32_t) (end - code));

    highlight(tree);
    for (int time = 0; time < EDITS; time++) {
        TSTree *old = tree;

        edit(code, old);
        tree = ts_parser_parse_string(parser, old, code, (uint32_t) (end - code));
        ts_tree_delete(old);
    }
    CHECK(!ts_node_has_error(ts_tree_root_node(tree)));
    printf("%u nodes\n", ts_node_descendant_count(ts_tree_root_node(tree)));
    return 0;
}
