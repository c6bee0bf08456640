// Runs CUDA source on the CPU. Blocks run in turn. Each thread of a block is a
// fibre that runs until its next barrier, so a missing barrier gives wrong results.

#include <ucontext.h>

#include <cmath>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define __align__(bytes) alignas(bytes)

static struct {
    unsigned x, y;
} threadIdx, blockIdx;

template <class To, class From> To as(From bits) {
    static_assert(sizeof(To) == sizeof bits);
    To value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define __longlong_as_double as<double, long long>
#define __int_as_float as<float, int>
#define __float_as_int as<int, float>

static void atomicAdd(unsigned *cell, unsigned weight) { *cell += weight; }

// swapcontext asks the kernel about signals each time, so it only starts a fibre, and a jump does the rest.
typedef void *Jump[5];

static struct Fibre {
    Jump jump;
    bool started, finished;
    alignas(16) char stack[1 << 15];
} fibres[256];
static Jump scheduler;
static std::function<void()> thread_body;

__attribute__((noipa)) static void jump_to(Jump to) { __builtin_longjmp(to, 1); }

__attribute__((noipa)) static void __syncthreads() {
    if (!__builtin_setjmp(fibres[threadIdx.x].jump)) jump_to(scheduler);
}

static void run_fibre() {
    for (;;) {
        thread_body();
        fibres[threadIdx.x].finished = true;
        __syncthreads();
    }
}

static void start(Fibre &f) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {f.stack, 0, sizeof f.stack};
    makecontext(&context, run_fibre, 0);
    f.started = true;
    setcontext(&context);
}

__attribute__((noipa)) static void resume(Fibre &f) {
    if (__builtin_setjmp(scheduler)) return;
    if (!f.started) start(f);
    jump_to(f.jump);
}

// Runs thread_body in one block. Fails if only some threads reach a barrier.
static bool run_block(unsigned threads) {
    for (unsigned t = 0; t < threads; t++) fibres[t].finished = false;
    for (bool backwards = blockIdx.x & 1;; backwards = !backwards) {
        unsigned finished = 0;
        for (unsigned t = 0; t < threads; t++) {
            threadIdx.x = backwards ? threads - 1 - t : t;
            resume(fibres[threadIdx.x]);
            finished += fibres[threadIdx.x].finished;
        }
        if (finished) return finished == threads;
    }
}
