/* Prints what the decoder makes of a file of bare machine code, to be compared with objdump.
 * The arguments are x86_64 or aarch64, and the file. */
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/containers.h"
#include "symbols/loops/instructions.h"

const char tw_program_name[] = "show_instructions";

int main(int argc, char **argv)
{
    static uint8_t code[1 << 22];
    FILE *file = argc == 3 ? fopen(argv[2], "re") : NULL;
    if (!file)
        return 2;
    size_t size = fread(code, 1, sizeof code, file);
    fclose(file);
    struct tw_instruction *all = NULL;
    bool is_whole =
        tw_decode(strcmp(argv[1], "x86_64") == 0 ? EM_X86_64 : EM_AARCH64, code, size, 0, &all);
    TW_EACH (each, all)
        printf("%" PRIx64 " %s%s%s %d\n", each->address,
               !(each->traits & TW_IS_FLOATING) ? "other"
               : each->traits & TW_IS_PACKED    ? "packed"
                                                : "scalar",
               each->traits & TW_IS_DIVISION ? ",division" : "",
               each->traits & TW_IS_GATHER ? ",gather" : "", each->bits);
    arrfree(all);
    return !is_whole;
}
