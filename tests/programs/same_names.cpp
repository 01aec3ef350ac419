// Overloads, templates and a static function whose name another file uses too.
#include "support/work.h"

extern "C" void call_other_helper();

namespace shapes
{

template <typename T> struct Box {
    KEEP T area(T side) const
    {
        return side * side;
    }
};

KEEP void scale(int)
{
    EFFECT();
}
KEEP void scale(double)
{
    EFFECT();
}

} // namespace shapes

extern "C" {
KEEP static void helper()
{
    EFFECT();
}
}

int main()
{
    shapes::scale(1);
    shapes::scale(1.0);
    shapes::scale(2.0);
    helper();
    call_other_helper();
    return shapes::Box<int>().area(0);
}
