#include "symbols/loops/function_code.h"

#include <string.h>

#include "symbols/hook_sites.h"
#include "symbols/loops/callees.h"
#include "symbols/plt.h"

enum {
    LARGEST_FUNCTION = 1 << 20,
    LARGEST_CALLEE = 1 << 11, /* that is read to see whether it returns */
    MOST_PARTS = 32
};

struct callee {
    uint64_t key; /* its address */
    bool returns, has_hook;
};

struct tw_code_reader {
    const struct tw_binary *binary;
    struct callee *callees; /* a hash map */
    struct {
        uint64_t key;
        struct tw_extent value;
    } * owners; /* by the start of a piece */
};

struct tw_code_reader *tw_code_reader_new(const struct tw_binary *binary)
{
    struct tw_code_reader *reader = tw_zeroed(1, sizeof *reader);
    reader->binary = binary;
    return reader;
}

void tw_code_reader_free(struct tw_code_reader *reader)
{
    hmfree(reader->callees);
    hmfree(reader->owners);
    free(reader);
}

/* An array, or NULL. */
static struct tw_instruction *decode(const struct tw_binary *binary, struct tw_extent piece,
                                     uint64_t most)
{
    int machine = tw_binary_machine(binary);
    struct tw_instruction *instructions = NULL;
    const uint8_t *code = piece.size && piece.size <= most
                              ? tw_binary_code(binary, machine, piece.start, piece.size)
                              : NULL;
    if (code && !tw_decode(machine, code, piece.size, piece.start, &instructions))
        arrfree(instructions);
    return instructions;
}

static bool leaves(const struct tw_instruction *instruction, struct tw_extent piece)
{
    return (instruction->flow == TW_FLOW_JUMP || instruction->flow == TW_FLOW_BRANCH) &&
           instruction->value - piece.start >= piece.size;
}

static bool is_in_plt(const struct tw_binary *binary, uint64_t address)
{
    return strstr(tw_binary_section(binary, address), "plt");
}

/* ---- Calls ---- */

static const char *callee_name(const struct tw_binary *binary, const struct tw_instruction *call)
{
    const char *import = tw_imported_callee(binary, call->address + call->size);
    const struct tw_symbol *symbol = import ? NULL : tw_binary_symbol(binary, call->value);
    return import ? import : symbol && symbol->address == call->value ? symbol->name : "";
}

static struct callee look_into(struct tw_code_reader *reader, const struct tw_instruction *call)
{
    const struct tw_binary *binary = reader->binary;
    uint64_t address = tw_own_callee(binary, call->address + call->size);
    address = address ? address : call->value;
    if (hmgeti(reader->callees, address) >= 0)
        return hmgets(reader->callees, address);
    struct tw_extent extent = tw_binary_extent(binary, address);
    struct tw_instruction *instructions = extent.start == address && !is_in_plt(binary, address)
                                              ? decode(binary, extent, LARGEST_CALLEE)
                                              : NULL;
    struct callee callee = {address, .returns = !instructions};
    TW_EACH (each, instructions) {
        callee.returns |= each->flow == TW_FLOW_RETURN || each->flow == TW_FLOW_INDIRECT ||
                          (leaves(each, extent) &&
                           (each->flow == TW_FLOW_JUMP || !tw_binary_symbol(binary, each->value)));
        callee.has_hook |= each->flow == TW_FLOW_CALL && tw_is_at_hook_site(binary, each->address);
    }
    arrfree(instructions);
    hmputs(reader->callees, callee);
    return callee;
}

struct jump_target {
    uint64_t address;
};

/* What follows a call that never returns, perhaps after padding, is reached by a jump. */
static bool may_end_block(const struct jump_target *targets, const struct tw_instruction *call)
{
    enum {
        MOST_PADDING = 15
    };
    uint64_t next = call->address + call->size;
    size_t before = TW_COUNT_UP_TO(targets, address, next + MOST_PADDING);
    return before > 0 && targets[before - 1].address >= next;
}

/* An edge from a call that never returns to whatever follows it could close a false loop. Reading
 * callees takes time, so it is done only where it can matter. */
static void mark_calls(struct tw_code_reader *reader, struct tw_instruction *instructions)
{
    struct jump_target *targets = NULL;
    bool has_tables = false;
    TW_EACH (each, instructions) {
        if (each->flow == TW_FLOW_BRANCH || each->flow == TW_FLOW_JUMP)
            arrput(targets, (struct jump_target){each->value});
        has_tables |= each->flow == TW_FLOW_INDIRECT;
    }
    TW_SORT(targets, tw_compare_words);
    TW_EACH (call, instructions) {
        if (call->flow != TW_FLOW_CALL)
            continue;
        const char *name = callee_name(reader->binary, call);
        const struct tw_symbol *symbol = tw_binary_symbol(reader->binary, call->value);
        if (tw_is_at_hook_site(reader->binary, call->address) || tw_is_hook_name(name)) {
            call->traits |= TW_IS_HOOK;
        } else if (tw_read_math_call(name, call)) {
            continue;
        } else if (tw_never_returns(name) || ((has_tables || may_end_block(targets, call)) &&
                                              !look_into(reader, call).returns)) {
            call->flow = TW_FLOW_STOP;
        } else if (symbol && symbol->source && look_into(reader, call).has_hook) {
            call->traits |= TW_CALLS_HOOKED;
        }
    }
    arrfree(targets);
}

/* ---- Parts ---- */

/* A tail call goes to a function's start. Only a cold part jumps into the middle of another piece.
 */
struct tw_extent tw_owner_of(struct tw_code_reader *reader, struct tw_extent piece)
{
    const struct tw_symbol *symbol = tw_binary_symbol(reader->binary, piece.start);
    if (symbol && !strstr(symbol->name, ".cold"))
        return piece;
    if (hmgeti(reader->owners, piece.start) >= 0)
        return hmget(reader->owners, piece.start);
    struct tw_instruction *instructions = decode(reader->binary, piece, LARGEST_FUNCTION);
    struct tw_extent owner = piece;
    TW_EACH (each, instructions) {
        struct tw_extent other = leaves(each, piece) && !is_in_plt(reader->binary, each->value)
                                     ? tw_binary_extent(reader->binary, each->value)
                                     : piece;
        /* Without a name to go by, the cold part is the one that the linker put first. */
        if (other.size && other.start != piece.start && other.start != each->value &&
            (symbol || other.start > piece.start))
            owner = other;
    }
    arrfree(instructions);
    hmput(reader->owners, piece.start, owner);
    return owner;
}

static int by_instruction_address(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_instruction *)a)->address,
                    ((const struct tw_instruction *)b)->address);
}

static void add_cold_parts(struct tw_code_reader *reader, struct tw_extent function,
                           struct tw_instruction **instructions)
{
    struct {
        uint64_t key;
    } *tried = NULL;
    for (ptrdiff_t i = 0, count = arrlen(*instructions); i < count && hmlen(tried) < MOST_PARTS;
         i++) {
        const struct tw_instruction *jump = &(*instructions)[i];
        if (!leaves(jump, function) || is_in_plt(reader->binary, jump->value))
            continue;
        struct tw_extent part = tw_binary_extent(reader->binary, jump->value);
        if (part.start - function.start < function.size || hmgeti(tried, part.start) >= 0)
            continue;
        hmputs(tried, (__typeof__(*tried)){part.start});
        struct tw_instruction *more = tw_owner_of(reader, part).start == function.start
                                          ? decode(reader->binary, part, LARGEST_FUNCTION)
                                          : NULL;
        TW_EACH (each, more)
            arrput(*instructions, *each);
        arrfree(more);
    }
    if (tried)
        TW_SORT(*instructions, by_instruction_address);
    hmfree(tried);
}

static const uint8_t *read_constants(const void *binary, uint64_t address, size_t size)
{
    return tw_binary_bytes(binary, address, size);
}

struct tw_flow_graph tw_read_function(struct tw_code_reader *reader, struct tw_extent function)
{
    struct tw_flow_graph graph = {decode(reader->binary, function, LARGEST_FUNCTION), .entry = -1};
    add_cold_parts(reader, function, &graph.instructions);
    mark_calls(reader, graph.instructions);
    if (tw_connect(&graph, function.start, (struct tw_memory){read_constants, reader->binary}))
        tw_find_machine_loops(&graph);
    else
        tw_flow_graph_free(&graph);
    return graph;
}
