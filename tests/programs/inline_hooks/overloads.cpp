// C++ functions that share a bare name, and are inlined into each other.
static volatile int sink;

namespace
{

int step(int value)
{
    return value + sink;
}

int step(double value)
{
    return step(static_cast<int>(value)) + step(2);
}

struct Guard {
    Guard()
    {
        sink = step(1);
    }
    ~Guard()
    {
        sink = 0;
    }
};

} // namespace

template <class T> struct Box {
    T value;
    int step() const
    {
        return ::step(value);
    }
};

static void fail(int count)
{
    Guard guard;
    if (count > sink)
        throw count;
}

int main()
{
    auto inner = [](int value) { return Box<int>{value}.step(); };
    auto outer = [&](double value) { return inner(1) + inner(2) + Box<double>{value}.step(); };
    try {
        fail(outer(3) + 1);
    } catch (int) {
        sink = step(4);
    }
    return 0;
}
