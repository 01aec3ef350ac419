#include "tcc-wrap/objects.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "util/program.h"

static const char *own_directory(void)
{
    const char *temporary = getenv("TMPDIR");
    const char *directory =
        tw_format("%s/tcc-wrap-%u", temporary && *temporary ? temporary : "/tmp", geteuid());
    struct stat status;
    mkdir(directory, 0700);
    if (lstat(directory, &status) == 0 && (status.st_uid != geteuid() || !S_ISDIR(status.st_mode)))
        tw_die("%s is not a directory of yours; set TMPDIR to another place", directory);
    return directory;
}

/* Parallel links may race to make one object, so it appears by a rename. */
static void assemble(const struct tw_command *command, const char *assembly, const char *path)
{
    const char *source = tw_format("%s.%d.s", path, getpid()), *draft = tw_format("%s.o", source);
    FILE *out = fopen(source, "we");
    if (!out || fprintf(out, "%s.section .note.GNU-stack, \"\", %%progbits\n", assembly) < 0 ||
        fclose(out) != 0)
        tw_die("cannot write %s: %s; set TMPDIR to another place", source, strerror(errno));
    struct tw_words words = TW_COMPILER_WITH(command, "-c", source, "-o", draft);
    bool made = tw_words_capture(&words) && rename(draft, path) == 0;
    unlink(source);
    if (!made)
        tw_die("%s could not assemble %s", tw_command_compiler_name(command), path);
}

void tw_add_object(struct tw_words *flags, const struct tw_command *command, const char *assembly)
{
    const char *path = tw_format("%s/" TW_MACHINE "-%016" PRIx64 ".o", own_directory(),
                                 tw_hash_text(TW_HASH_START, assembly));
    if (access(path, R_OK) != 0)
        assemble(command, assembly, path);
    TW_WORDS_ADD(flags, "-Xlinker", path);
}

const char *tw_make_script(const char *text)
{
    const char *path =
        tw_format("%s/host-%016" PRIx64, own_directory(), tw_hash_text(TW_HASH_START, text));
    const char *draft = tw_format("%s.%d", path, getpid());
    if (access(path, X_OK) == 0)
        return path;
    FILE *out = fopen(draft, "we");
    if (!out || fputs(text, out) < 0 || fclose(out) != 0 || chmod(draft, 0700) != 0 ||
        rename(draft, path) != 0 || access(path, X_OK) != 0)
        tw_die("cannot make the script %s: %s; set TMPDIR to another place", path, strerror(errno));
    return path;
}
