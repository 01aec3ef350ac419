/* Turns addresses into the model's functions. One function is one entry, however many copies,
 * parts and inlined instances of it there are, and two with the same name stay two. */
#ifndef TW_PROFILE_NAMING_H
#define TW_PROFILE_NAMING_H

#include "profile/model.h"
#include "read/reader.h"
#include "symbols/modules.h"

struct tw_naming;

struct tw_place_frame {
    int function;
    const char *file; /* the place within that function; lasts as long as the naming; may be NULL */
    int line;
    bool in_system_header;
};

/* What is at an address. */
struct tw_place {
    struct tw_place_frame *frames; /* an array from the outermost function in; never empty */
    bool at_hook_site;             /* of a hook that was added before inlining */
    bool is_nameless;              /* in a library that has no symbol for it */
    bool is_offset;                /* in any module that has none */
};

/* One build of one file, shared by all the processes that loaded it. */
struct tw_image {
    int number; /* in its naming */
    char *name;
    const char *key;               /* the same in any naming */
    struct tw_open_module *module; /* NULL for code that is in none. The next three are its */
    struct tw_binary *binary;      /* may be NULL */
    struct tw_debug_info *debug_info;
    Dwarf_Addr dwarf_bias;
    double built_s; /* Unix time */
    struct {
        uint64_t key;
        struct tw_place value;
    } * places;
    struct {
        uint64_t key;
        int value;
    } * hooked; /* the function that the inline hook at an address belongs to */
};

/* `modules` must outlast it. */
struct tw_naming *tw_naming_new(struct tw_model *model, struct tw_modules *modules);
void tw_naming_free(struct tw_naming *naming);

/* `module` may be NULL. `address` is as the process saw it. The result lasts as long as the naming.
 */
struct tw_place tw_name_code(struct tw_naming *naming, const struct tw_stored_module *module,
                             uint64_t address);

const struct tw_image *tw_image_of(struct tw_naming *naming, const struct tw_stored_module *module);

/* NULL past the last. */
const struct tw_image *tw_image_at(const struct tw_naming *naming, int number);

/* Text that tells a function from all others, in any naming of the run. */
const char *tw_function_identity(const struct tw_naming *naming, int function);

/* The function that stands for one of another model's. It gets that one's names, but no times. */
int tw_adopt_function(struct tw_naming *naming, const char *identity,
                      const struct tw_function *other);

/* The function of an inlined call. */
int tw_name_inlined(struct tw_naming *naming, const struct tw_image *image, Dwarf_Die *call);

/* The whole path of a source file, which lasts as long as the naming. NULL stays NULL. */
const char *tw_name_file(struct tw_naming *naming, const struct tw_image *image,
                         const char *directory, const char *file);

/* The function that a label of TW_LABEL_FUNCTION stands for. */
int tw_name_hooked(struct tw_naming *naming, const struct tw_stored_module *module,
                   const struct tw_stored_label *label);

/* The function of `library` that the call at an address names. Has no frames if it names none. */
struct tw_place tw_name_callee(struct tw_naming *naming, const struct tw_stored_module *module,
                               uint64_t address, const struct tw_stored_module *library);

/* A place that stands for a function as a whole. */
struct tw_place tw_place_of(struct tw_naming *naming, int function);

/* The name of the variable at an address, for the caller to free. Sets *identity, likewise, to text
 * that no other variable has. */
char *tw_name_variable(struct tw_naming *naming, const struct tw_stored_module *module,
                       uint64_t address, char **identity);

/* What follows that name for an object of `size` bytes within the variable, such as "[3]", for the
 * caller to free. NULL if it is in no array and has no siblings to be told from. */
char *tw_name_part(struct tw_naming *naming, const struct tw_stored_module *module,
                   uint64_t address, uint64_t size, bool has_siblings);

/* The one function of that kind and name, for those that have no address. */
int tw_name_function(struct tw_naming *naming, enum tw_function_kind kind, const char *name);

/* If positive, how much of an outlined body's name is that of the function that it came from. */
int tw_outlined_from(const struct tw_function *function);

#define TW_OVERHEAD_NAME "[tracewrap]"
#define TW_UNNAMED "[unnamed]"
#define TW_GAP_NAME "[frames missing]"

#endif
