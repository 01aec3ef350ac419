/* Reads and writes known amounts, reuses descriptors, and waits on a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/must.h"

static char data[1000];

__attribute__((noinline)) static void save(void)
{
    int file = open("raw", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 10; i++)
        MUST(write(file, data, sizeof data) == sizeof data);
    MUST(syscall(SYS_close, file) == 0);
    /* The same number, and neither call is seen. */
    MUST(syscall(SYS_openat, AT_FDCWD, "unseen", O_WRONLY | O_CREAT, 0600) == file);
    MUST(pwrite(file, data, 7, 0) == 7 && close(file) == 0);
}

__attribute__((noinline)) static void print(int count)
{
    FILE *text = fopen("text", "w");
    MUST(text);
    for (int i = 0; i < count; i++)
        fprintf(text, "%3d %.1f\n", i, 0.5);
    MUST(fwrite(data, 10, 2, text) == 2 && fclose(text) == 0);
}

__attribute__((noinline)) static void load(void)
{
    FILE *text = fopen("text", "r");
    MUST(text && fgets(data, sizeof data, text));
    fputs(data, stdout);
    MUST(fread(data, 1, sizeof data, text) == 812 && getc(text) == EOF && fclose(text) == 0);
}

__attribute__((noinline)) static void wait_for_pipe(void)
{
    int ends[2];
    MUST(pipe(ends) == 0);
    if (fork() == 0) {
        usleep(300000);
        _exit(0);
    }
    MUST(close(ends[1]) == 0 && read(ends[0], data, 1) == 0);
    /* The pipe closes before the child is gone, and a report would find it still running. */
    MUST(wait(NULL) > 0);
}

int main(void)
{
    struct stat status;
    save();
    print(100);
    load();
    wait_for_pipe();
    MUST(open("missing", O_RDONLY) < 0 && errno == ENOENT);
    MUST(read(99, data, 1) < 0 && errno == EBADF);
    MUST(stat("raw", &status) == 0 && (status.st_mode & 0777) == 0600);
    return 0;
}
