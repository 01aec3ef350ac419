#include "core/keep.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "output/run_dir.h"
#include "output/sys.h"

/* A larger file that could be linked is not copied as well: that would slow every start. */
enum {
    ALWAYS_COPY_BYTES = 16 * 1024 * 1024
};

static bool wanted(const struct tw_module *module)
{
    const char *path = module->record->path;
    return tw_run_dir()[0] && path[0] == '/' && !module->kept &&
           (module->attachment || !tw_is_system_library(path));
}

static int open_directory(void)
{
    int run = tw_open(tw_run_dir(), O_PATH);
    TW_SYS(mkdirat, run, TW_MODULES_DIR, 0777);
    int directory = (int)TW_SYS(openat, run, TW_MODULES_DIR, O_PATH | O_CLOEXEC);
    tw_close(run);
    return directory;
}

void tw_keep_link(struct tw_module *module)
{
    if (!wanted(module))
        return;
    int directory = open_directory();
    TW_SYS(linkat, AT_FDCWD, module->record->path, directory, module->record->copy, 0);
    tw_close(directory);
}

static bool copy_file(int to, const struct tw_module_record *record)
{
    int from = tw_open(record->path, O_RDONLY);
    uint64_t left = record->file_size;
    for (long sent = 1; left > 0 && sent > 0; left -= sent > 0 ? (uint64_t)sent : 0)
        sent = TW_SYS(sendfile, to, from, NULL, left);
    tw_close(from);
    return left == 0;
}

/* Of a job's many processes, the one that creates the claim copies. The claim stays. */
static void copy_once(int directory, const struct tw_module_record *record)
{
    char claim[sizeof record->copy + 8], draft[sizeof claim];
    snprintf(claim, sizeof claim, ".%s", record->copy);
    snprintf(draft, sizeof draft, ".%s.new", record->copy);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = (int)TW_SYS(openat, directory, claim, flags, 0666);
    if (fd < 0)
        return;
    tw_close(fd);
    fd = (int)TW_SYS(openat, directory, draft, flags, 0666);
    if (!copy_file(fd, record) || TW_SYS(renameat, directory, draft, directory, record->copy) != 0)
        TW_SYS(unlinkat, directory, draft, 0);
    tw_close(fd);
}

static bool is_unchanged(const struct tw_module_record *record)
{
    struct stat status = {0};
    TW_SYS(newfstatat, AT_FDCWD, record->path, &status, 0);
    return record->file_size > 0 && (uint64_t)status.st_size == record->file_size &&
           tw_mtime_ns(&status) == record->file_mtime_ns;
}

void tw_keep_copy(struct tw_module *module)
{
    const struct tw_module_record *record = module->record;
    if (!wanted(module) || !is_unchanged(record))
        return;
    module->kept = true;
    int directory = open_directory();
    long linked = TW_SYS(linkat, AT_FDCWD, record->path, directory, record->copy, 0);
    bool present = linked == 0 || linked == -EEXIST;
    if ((!present || record->file_size <= ALWAYS_COPY_BYTES) &&
        record->file_size <= tw_file_size_limit())
        copy_once(directory, record);
    tw_close(directory);
}
