/* Calls a library that it was linked with. */
void entry(int calls);

int main(void)
{
    entry(3);
    return 0;
}
