// The small inline accessors and operators of flock.cpp.
#ifndef BENCH_FLOCK_H
#define BENCH_FLOCK_H

#include <cmath>
#include <vector>

class Vec
{
  public:
    Vec(double x = 0, double y = 0) : x_(x), y_(y)
    {
    }
    double x() const
    {
        return x_;
    }
    double y() const
    {
        return y_;
    }
    Vec operator+(const Vec &other) const
    {
        return {x() + other.x(), y() + other.y()};
    }
    Vec operator-(const Vec &other) const
    {
        return {x() - other.x(), y() - other.y()};
    }
    Vec operator*(double factor) const
    {
        return {x() * factor, y() * factor};
    }
    double dot(const Vec &other) const
    {
        return x() * other.x() + y() * other.y();
    }
    double length() const
    {
        return std::sqrt(dot(*this));
    }

  private:
    double x_, y_;
};

class Bird
{
  public:
    Bird(Vec position, Vec velocity) : position_(position), velocity_(velocity)
    {
    }
    const Vec &position() const
    {
        return position_;
    }
    const Vec &velocity() const
    {
        return velocity_;
    }
    void move_to(const Vec &position)
    {
        position_ = position;
    }
    void head(const Vec &velocity)
    {
        velocity_ = velocity;
    }

  private:
    Vec position_, velocity_;
};

template <typename T> class Grid
{
  public:
    explicit Grid(int side) : side_(side), cells_(static_cast<size_t>(side) * side)
    {
    }
    int wrap(int index) const
    {
        return (index + side_) % side_;
    }
    std::vector<T> &at(int column, int row)
    {
        return cells_[wrap(row) * side_ + wrap(column)];
    }
    void clear()
    {
        for (auto &cell : cells_)
            cell.clear();
    }

  private:
    int side_;
    std::vector<std::vector<T>> cells_;
};

#endif
