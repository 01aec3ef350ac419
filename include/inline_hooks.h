/* Makes GCC inline the hooks of -finstrument-functions. tcc-wrap includes this before a source.
 *
 * A hook becomes one call that keeps every register and takes no arguments, so a retired one is a
 * single idle instruction. It calls a stub of its own, out of line, which jumps to the runtime and
 * is followed by what the runtime needs to know: see src/common/inline_hook.h. Objects outlive
 * releases, so a change of that layout needs new names for the two entry points.
 *
 * The plugin emits the same assembly, and takes only the macros from here. */
#if !defined __ASSEMBLER__ && !defined __TRACEWRAP_MARK
#define __TRACEWRAP_MARK 0x316b6f68

#define __TRACEWRAP_TEXT(value) #value
#define __TRACEWRAP_EXPAND(value) __TRACEWRAP_TEXT(value)

/* clang-format off */
#if defined __x86_64__
#define __TRACEWRAP_CALL "call "
#define __TRACEWRAP_JUMP(entry)                                                                    \
    "{jmp *" entry "@GOTPCREL(%%rip)|jmp QWORD PTR " entry "@GOTPCREL[rip]}\n"
#define __TRACEWRAP_RETURN ".byte 0xf3, 0x0f, 0x1e, 0xfa\n ret\n" /* with endbr64 */
#define __TRACEWRAP_CLOBBERS "cc" /* as GCC assumes of any asm here */
#define __TRACEWRAP_ADDRESS "i"
#define __TRACEWRAP_SYMBOL "%p1"
#elif defined __aarch64__
#define __TRACEWRAP_CALL "bl "
#define __TRACEWRAP_JUMP(entry)                                                                    \
    "adr x17, . + 16\n adrp x16, :got:" entry "\n ldr x16, [x16, #:got_lo12:" entry "]\n br x16\n"
#define __TRACEWRAP_RETURN "hint 34\n ret\n" /* with bti c */
#define __TRACEWRAP_CLOBBERS "x16", "x17", "x30"
#define __TRACEWRAP_ADDRESS "S"
#define __TRACEWRAP_SYMBOL "%c1"
#endif

/* `kind` is "enter" or "exit", and `name` the address of the function's name. Operand 0 is an
 * address that tells this translation unit from others. The stub stays in its function's section,
 * so that a linker keeps or drops the two together. */
#define __TRACEWRAP_HOOK(kind, name)                                                               \
    __TRACEWRAP_CALL ".Ltracewrap_stub%=\n"                                                        \
    ".subsection 1\n"                                                                              \
    ".Ltracewrap_stub%=: " __TRACEWRAP_JUMP("__tracewrap_" kind "_v1")                            \
    ".long " __TRACEWRAP_EXPAND(__TRACEWRAP_MARK) ", .Ltracewrap_state%= - ., " name " - ., %c0 - .\n" \
    ".previous\n"                                                                                  \
    ".lcomm .Ltracewrap_state%=, 16\n"

/* The same, with the name itself. */
#define __TRACEWRAP_NAMED_HOOK(kind, text)                                                         \
    __TRACEWRAP_HOOK(kind, ".Ltracewrap_name%=")                                                   \
    ".pushsection .rodata.str1.1, \"aMS\", %%progbits, 1\n"                                        \
    ".Ltracewrap_name%=: .asciz \"" text "\"\n"                                                    \
    ".popsection\n"

/* Once in a translation unit. As with libc's empty hooks, an object links without the runtime. The
 * reference to an ordinary hook takes the runtime out of an archive that is there. */
#define __TRACEWRAP_DEFAULTS                                                                       \
    ".ifndef .Ltracewrap_defaults\n"                                                               \
    ".globl __cyg_profile_func_enter\n"                                                            \
    ".pushsection .text.tracewrap_defaults, \"ax\", %progbits\n"                                   \
    ".balign 4\n"                                                                                  \
    ".Ltracewrap_defaults:\n"                                                                      \
    ".irp entry, __tracewrap_enter_v1, __tracewrap_exit_v1\n"                                    \
    ".weak \\entry\n"                                                                              \
    ".type \\entry, %function\n"                                                                   \
    "\\entry:\n"                                                                                   \
    ".endr\n"                                                                                      \
    __TRACEWRAP_RETURN                                                                             \
    ".popsection\n"                                                                                \
    ".endif\n"
/* clang-format on */

/* Anywhere else, the hooks stay ordinary calls. */
#if !defined __TRACEWRAP_ONLY_MACROS && defined __TRACEWRAP_CALL && defined __LP64__ &&            \
    defined __OPTIMIZE__ && __GNUC__ >= 9 && !defined __clang__ && !defined __ARM_FEATURE_SME
#pragma GCC system_header

__asm__(__TRACEWRAP_DEFAULTS);
static char __tracewrap_unit __attribute__((__unused__));

#ifdef __cplusplus
#define __TRACEWRAP_LINKAGE extern "C"
#else
#define __TRACEWRAP_LINKAGE extern
#endif

#if defined __cplusplus || defined __TRACEWRAP_BY_SYMBOL
/* Overloads share a name, so a hook needs its function's symbol. That counts as taking the
 * function's address, after which GCC no longer inlines it merely for being called once. */
#define __TRACEWRAP_BODY(kind)                                                                     \
    __asm__ __volatile__ __inline__(__TRACEWRAP_NAMED_HOOK(kind, __TRACEWRAP_SYMBOL)               \
                                    :                                                              \
                                    : __TRACEWRAP_ADDRESS(&__tracewrap_unit), "X"(__function)      \
                                    : __TRACEWRAP_CLOBBERS)
#else
/* __builtin_FUNCTION() names the function in which GCC first sees it called directly. The
 * condition, which is always true, puts that off until the hook has been inlined into its function.
 * GCC settles it before it inlines that function anywhere else, unless it is forced to inline one
 * that is part of a recursion. So tcc-wrap asks for symbols in a source that forces inlining. */
const char *__builtin_FUNCTION(void) __attribute__((__const__));
#define __TRACEWRAP_BODY(kind)                                                                     \
    const char *(*__name)(void) =                                                                  \
        __function != &__tracewrap_unit ? __builtin_FUNCTION : __tracewrap_never;                  \
    __asm__ __volatile__ __inline__(__TRACEWRAP_HOOK(kind, "%c1")                                  \
                                    :                                                              \
                                    : __TRACEWRAP_ADDRESS(&__tracewrap_unit),                      \
                                      __TRACEWRAP_ADDRESS(__name())                                \
                                    : __TRACEWRAP_CLOBBERS)
const char *__tracewrap_never(void) __attribute__((__const__));
#endif

/* Otherwise the unused second argument stays, as a call that might change any variable. */
__TRACEWRAP_LINKAGE void *__builtin_return_address(unsigned) __attribute__((__const__));

#define __TRACEWRAP_DEFINE(name, kind)                                                             \
    __TRACEWRAP_LINKAGE __inline__                                                                 \
        __attribute__((__gnu_inline__, __always_inline__, __no_instrument_function__)) void        \
        name(void *__function, void *__call_site __attribute__((__unused__)))                      \
    {                                                                                              \
        __TRACEWRAP_BODY(kind);                                                                    \
    }

__TRACEWRAP_DEFINE(__cyg_profile_func_enter, "enter")
__TRACEWRAP_DEFINE(__cyg_profile_func_exit, "exit")

/* What tcc-wrap compiles to see that this works, with the program's own compiler and flags. */
#ifdef __TRACEWRAP_TRIAL
static __inline__ __attribute__((__always_inline__)) void __tracewrap_inner(void)
{
}

void __tracewrap_outer(void)
{
    __tracewrap_inner();
}
#endif

#endif
#endif
