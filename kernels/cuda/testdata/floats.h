// The memory of the matrix kernels, with each access checked. It must lie within the
// allocation, and no thread may touch an element that another of the same launch writes.

#include <vector>

static struct Watch {
    // An Access is the last threads to have written and read an element. Each thread of each launch has a higher number.
    struct Access {
        unsigned long long writer, reader;
        bool many_readers;
    };
    float *first;
    size_t length;
    std::vector<Access> accesses;
    unsigned long long launch;
    const char *broken_rule;
    float spare;

    void begin(float *allocation, size_t floats) {
        first = allocation, length = floats, launch += 1ull << 40, broken_rule = nullptr;
        if (accesses.size() < length) accesses.resize(length);
    }

    float &touch(float *element, bool write) {
        const size_t at = element - first;
        if (at >= length) return broken_rule = "each element within its allocation", spare;
        Access &a = accesses[at];
        const unsigned long long thread = launch + blockIdx.x * 256ull + threadIdx.x;
        if (a.writer >= launch && a.writer != thread) broken_rule = "no use of what another thread writes";
        const bool others_read = a.reader >= launch && (a.many_readers || a.reader != thread);
        if (write && others_read) broken_rule = "no write to what another thread reads";
        if (write) {
            a.writer = thread;
        } else {
            a.reader = thread, a.many_readers = others_read;
        }
        return *element;
    }
} watch;

struct Floats {
    struct Element {
        float *at;
        operator float() const { return watch.touch(at, false); }
        void operator=(float x) const { watch.touch(at, true) = x; }
    };
    float *origin;
    Element operator[](int i) const { return {origin + i}; }
};
