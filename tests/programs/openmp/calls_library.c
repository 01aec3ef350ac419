/* Has no OpenMP of its own. Its library is another of these programs, with main renamed. */
int library_main(int argc, char **argv);

int main(int argc, char **argv)
{
    return library_main(argc, argv);
}
