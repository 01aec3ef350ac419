// A GCC plugin that turns the calls which -finstrument-functions adds into inline hooks.
//
// include/inline_hooks.h describes them, and does the same for C and C++ without a plugin. This
// also serves Fortran and precompiled headers, and names a C++ function without taking its address.

// clang-format off
#define INCLUDE_STRING
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "tree.h"
#include "stringpool.h"
#include "context.h"
#include "tree-pass.h"
#include "basic-block.h"
#include "tree-ssa-alias.h"
#include "gimple-expr.h"
#include "gimple.h"
#include "gimple-iterator.h"
#include "gimple-walk.h"
#include "cgraph.h"

#define __TRACEWRAP_ONLY_MACROS // NOLINT: the header must keep out of programs' way
#include "inline_hooks.h"
// clang-format on

// GCC loads no plugin that lacks this.
int plugin_is_GPL_compatible;

namespace
{

tree unit; // the variable whose address stands for this translation unit

const ggc_root_tab roots[] = {{&unit, 1, sizeof(tree), gt_ggc_mx_tree_node, gt_pch_nx_tree_node},
                              LAST_GGC_ROOT_TAB};

tree string_of(const char *text)
{
    return build_string(static_cast<int>(strlen(text)) + 1, text);
}

tree unit_address()
{
    if (!unit) {
        unit = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier("__tracewrap_unit"),
                          char_type_node);
        SET_DECL_ASSEMBLER_NAME(unit, DECL_NAME(unit));
        TREE_STATIC(unit) = TREE_USED(unit) = TREE_ADDRESSABLE(unit) = 1;
        DECL_ARTIFICIAL(unit) = DECL_IGNORED_P(unit) = DECL_PRESERVE_P(unit) = 1;
        varpool_node::finalize_decl(unit);
        symtab->finalize_toplevel_asm(string_of(__TRACEWRAP_DEFAULTS));
    }
    return build_fold_addr_expr(unit);
}

// In octal escapes, for all that either GCC or the assembler might read as something else.
std::string quoted_symbol(tree function)
{
    const char *symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function));
    std::string quoted;
    for (symbol += *symbol == '*'; *symbol; symbol++) {
        char escape[sizeof "\\377"];
        snprintf(escape, sizeof escape, "\\%03o", static_cast<unsigned char>(*symbol));
        quoted += ISIDNUM(*symbol) ? std::string(1, *symbol) : escape;
    }
    return quoted;
}

gasm *make_hook(tree function, bool enters)
{
    static const char *const clobbered[] = {__TRACEWRAP_CLOBBERS};
    static const char name[] = "<name>";
    std::string text = enters ? __TRACEWRAP_NAMED_HOOK("enter", "<name>")
                              : __TRACEWRAP_NAMED_HOOK("exit", "<name>");
    text.replace(text.find(name), strlen(name), quoted_symbol(function));

    vec<tree, va_gc> *inputs = nullptr, *clobbers = nullptr;
    vec_safe_push(inputs,
                  build_tree_list(build_tree_list(NULL_TREE, string_of(__TRACEWRAP_ADDRESS)),
                                  unit_address()));
    for (const char *what : clobbered)
        vec_safe_push(clobbers, build_tree_list(NULL_TREE, string_of(what)));
    gasm *hook = gimple_build_asm_vec(text.c_str(), inputs, nullptr, clobbers, nullptr);
    gimple_asm_set_volatile(hook, true);
    gimple_asm_set_inline(hook, true);
    // The debug information says whose a hook is only if it has a place.
    location_t end = cfun->function_end_locus;
    gimple_set_location(hook,
                        enters || end == UNKNOWN_LOCATION ? DECL_SOURCE_LOCATION(function) : end);
    return hook;
}

bool calls(const gimple *statement, built_in_function builtin)
{
    tree callee =
        statement && is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return callee && fndecl_built_in_p(callee, builtin);
}

// GCC fetches the return address just before each hook, for its second argument.
tree replace_if_hook(gimple_stmt_iterator *at, bool *, walk_stmt_info *)
{
    gimple *call = gsi_stmt(*at);
    bool enters = calls(call, BUILT_IN_PROFILE_FUNC_ENTER);
    if ((!enters && !calls(call, BUILT_IN_PROFILE_FUNC_EXIT)) || gimple_call_num_args(call) != 2)
        return NULL_TREE;
    tree address = gimple_call_arg(call, 0);
    if (TREE_CODE(address) != ADDR_EXPR || TREE_OPERAND(address, 0) != current_function_decl)
        return NULL_TREE;
    gimple_stmt_iterator before = *at;
    gsi_prev(&before);
    if (!gsi_end_p(before) && calls(gsi_stmt(before), BUILT_IN_RETURN_ADDRESS) &&
        gimple_call_lhs(gsi_stmt(before)) == gimple_call_arg(call, 1))
        gsi_set_stmt(&before, gimple_build_nop());
    gsi_set_stmt(at, make_hook(current_function_decl, enters));
    return NULL_TREE;
}

const pass_data description = {
    GIMPLE_PASS, "tracewrap", OPTGROUP_NONE, TV_NONE, PROP_gimple_any, 0, 0, 0, 0};

struct inline_hooks : gimple_opt_pass {
    inline_hooks() : gimple_opt_pass(description, g)
    {
    }

    // A make rule can add flags that tcc-wrap never saw. With these, the hooks stay calls.
    bool gate(function *) override
    {
#ifdef __x86_64__
        if (TARGET_RED_ZONE)
            return false;
#elif defined TARGET_NON_STREAMING
        if (!TARGET_NON_STREAMING) // the runtime's vector instructions would trap
            return false;
#endif
        return POINTER_SIZE == 64 && flag_asynchronous_unwind_tables;
    }

    unsigned execute(function *) override
    {
        gimple_seq body = gimple_body(current_function_decl);
        walk_stmt_info info = {};
        walk_gimple_seq_mod(&body, replace_if_hook, nullptr, &info);
        gimple_set_body(current_function_decl, body);
        return 0;
    }
};

} // namespace

// It fails in any build of GCC but the one that it was made for, and tcc-wrap then does without it.
int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
    if (!plugin_default_version_check(version, &gcc_version))
        return 1;
    // Before exceptions are lowered, so that nothing has yet been built for a hook that throws.
    register_pass_info pass = {new inline_hooks, "lower", 1, PASS_POS_INSERT_BEFORE};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    register_callback(plugin->base_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                      const_cast<ggc_root_tab *>(roots));
    return 0;
}
