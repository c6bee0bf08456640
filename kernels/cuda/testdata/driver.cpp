// A mock of NVIDIA's driver, for the tests. It runs kernels.cu on the CPU, refuses
// any call that breaks the driver's rules, and fails on request. Its memory starts
// as rubbish and ends at a guard page.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#ifndef CUDA_VERSION // regenerate.py includes the real cuda.h, to check the signatures
typedef int CUresult, CUdevice, CUdevice_attribute;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
#endif

#include "emulate.h"
#include "floats.h"

#include "../kernels.cu"

namespace {

struct Kernel {
    std::function<void(const word *)> run;
    size_t parameters;
    std::vector<size_t> alignment;
    bool watched; // it takes Floats
    unsigned threads = 0; // from the PTX
};

// The alignment of what a parameter points to, or 0 for a number.
template <class T> constexpr size_t ALIGNMENT = 0;
template <class T> constexpr size_t ALIGNMENT<T *> = alignof(T);
template <> constexpr size_t ALIGNMENT<Floats> = alignof(float);

template <class... T, size_t... I> Kernel wrap(void (*f)(T...), std::index_sequence<I...>) {
    return {[f](const word *w) { f(as<T>(w[I])...); }, sizeof...(T), {ALIGNMENT<T>...}, (std::is_same_v<T, Floats> || ...)};
}

template <class... T> Kernel wrap(void (*f)(T...)) { return wrap(f, std::index_sequence_for<T...>()); }

std::map<std::string, Kernel> kernels = {
    {"dp_minima", wrap(dp_minima)}, {"dp_bracket", wrap(dp_bracket)}, {"count_tables", wrap(count_tables)},
    {"matrix_products", wrap(matrix_products)}, {"matrix_sums", wrap(matrix_sums)}, {"matrix_updates", wrap(matrix_updates)}};

std::mutex mutex;
std::string ptx, complaints;
std::map<CUdeviceptr, size_t> memory;
bool initialised;
int retained, pushed, modules, major = 9, version = 11080;
int calls, fail_at, failure, fault; // a fault lasts until the context is destroyed
size_t capacity = -1;
thread_local int depth;
const CUcontext CONTEXT = (CUcontext)0xc0ffee00c0ffee00;
const CUmodule MODULE = (CUmodule)0xfacade00facade00;
const size_t PAGE = sysconf(_SC_PAGESIZE);
const CUresult OK = CUresult(0);

CUresult complain(const char *call, const char *rule) {
    complaints += std::string(call) + " needs " + rule + "\n";
    return CUresult(1);
}

bool allocated(CUdeviceptr p, size_t bytes) {
    auto next = memory.upper_bound(p);
    return next != memory.begin() && (--next, p + bytes <= next->first + next->second);
}

size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

void unmap(CUdeviceptr p, size_t bytes) { munmap((void *)(p / PAGE * PAGE), whole_pages(bytes) + PAGE); }

} // namespace

#define NEED(rule) \
    if (!(rule)) return complain(__func__, #rule)
#define ENTER std::lock_guard<std::mutex> lock(mutex)
#define MAY_FAIL \
    if (++calls == fail_at) return fault = failure >= 700 && retained ? failure : 0, CUresult(failure)
#define IN_CONTEXT \
    ENTER; \
    NEED(retained > 0 && depth > 0); \
    if (fault) return CUresult(fault)

extern "C" {

// Makes the n-th call from now fail, unless n is 0. Returns the calls since last time.
int mock_fail(int n, int code) {
    ENTER;
    fail_at = n, failure = code;
    return std::exchange(calls, 0);
}

void mock_set_major(int n) { major = n; }

void mock_set_version(int n) { version = n; }

void mock_set_capacity(size_t bytes) { capacity = bytes; }

// Reports whether all memory on the card is zero.
bool mock_is_clear() {
    ENTER;
    return std::all_of(memory.begin(), memory.end(), [](auto m) {
        return std::all_of((char *)m.first, (char *)m.first + m.second, [](char c) { return c == 0; });
    });
}

// Returns the broken rules and the leaks since last time.
const char *mock_audit() {
    ENTER;
    static std::string report;
    if (retained || pushed) complain("the end", "no context");
    return (report = std::exchange(complaints, "")).c_str();
}

CUresult cuGetErrorName(CUresult code, const char **name) {
    *name = code == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : code == 719 ? "CUDA_ERROR_LAUNCH_FAILED" : nullptr;
    return CUresult(*name == nullptr);
}

CUresult cuDriverGetVersion(int *number) {
    ENTER;
    MAY_FAIL;
    *number = version;
    return OK;
}

CUresult cuInit(unsigned flags) {
    ENTER;
    NEED(flags == 0);
    MAY_FAIL;
    initialised = true;
    return OK;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER;
    NEED(initialised && ordinal == 0);
    MAY_FAIL;
    *device = 7;
    return OK;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    ENTER;
    NEED(device == 7 && length > 0);
    MAY_FAIL;
    memset(name, 'x', length);
    snprintf(name, length, "Mock card");
    return OK;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER;
    const std::map<int, int> h100 = {{16, 132}, {75, major}, {76, 0}, {87, 2}};
    NEED(device == 7 && h100.count(attribute));
    MAY_FAIL;
    *value = h100.at(attribute);
    return OK;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER;
    NEED(device == 7);
    MAY_FAIL;
    *context = CONTEXT, retained++;
    return OK;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    ENTER;
    NEED(device == 7 && retained > 0 && depth == 0);
    if (--retained > 0) return OK;
    const bool leaked = !fault && (modules || !memory.empty());
    for (auto [p, bytes] : memory) unmap(p, bytes);
    memory.clear(), modules = fault = 0;
    NEED(!leaked);
    return OK;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    ENTER;
    NEED(context == CONTEXT && retained > 0);
    MAY_FAIL;
    depth++, pushed++;
    return OK;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER;
    NEED(depth > 0);
    *context = CONTEXT, depth--, pushed--;
    return OK;
}

CUresult cuCtxSynchronize() {
    IN_CONTEXT;
    MAY_FAIL;
    return OK;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    IN_CONTEXT;
    ptx = (const char *)image;
    NEED(ptx.find(".target sm_75") != ptx.npos && ptx[ptx.find_last_not_of("\r\n")] == '}');
    MAY_FAIL;
    *module = MODULE, modules++;
    return OK;
}

CUresult cuModuleUnload(CUmodule module) {
    IN_CONTEXT;
    NEED(module == MODULE && modules > 0);
    modules--;
    return OK;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    IN_CONTEXT;
    const size_t entry = ptx.find(std::string(".entry ") + name + "(");
    NEED(module == MODULE && entry != ptx.npos && kernels.count(name));
    MAY_FAIL;
    Kernel &kernel = kernels.at(name);
    const std::string head = ptx.substr(entry, ptx.find('{', entry) - entry);
    size_t parameters = 0;
    for (size_t at = 0; (at = head.find(".param .", at + 1)) != head.npos; parameters++) {
        NEED(head.substr(at + 9, 3) == "64 ");
    }
    NEED(parameters == kernel.parameters);
    kernel.threads = atoi(&head[head.find(".maxntid ") + 9]);
    *function = (CUfunction)&kernel;
    return OK;
}

CUresult cuMemAlloc_v2(CUdeviceptr *p, size_t bytes) {
    IN_CONTEXT;
    NEED(bytes > 0 && bytes % 256 == 0);
    MAY_FAIL;
    if (bytes > capacity) return CUresult(2);
    const size_t room = whole_pages(bytes);
    char *base = (char *)mmap(nullptr, room + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NEED(base != MAP_FAILED && mprotect(base + room, PAGE, PROT_NONE) == 0);
    memset(base, 0xf3, room); // as a double, less than any offer
    memory[*p = (CUdeviceptr)(base + room - bytes)] = bytes;
    return OK;
}

CUresult cuMemFree_v2(CUdeviceptr p) {
    IN_CONTEXT;
    NEED(memory.count(p));
    const bool cleared = std::all_of((char *)p, (char *)p + memory[p], [](char c) { return c == 0; });
    unmap(p, memory[p]);
    memory.erase(p);
    NEED(cleared);
    return OK;
}

CUresult cuMemsetD8_v2(CUdeviceptr p, unsigned char value, size_t bytes) {
    IN_CONTEXT;
    NEED(bytes > 0 && allocated(p, bytes));
    MAY_FAIL;
    memset((void *)p, value, bytes);
    return OK;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
    IN_CONTEXT;
    NEED(bytes > 0 && allocated(to, bytes));
    MAY_FAIL;
    memcpy((void *)to, from, bytes);
    return OK;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
    IN_CONTEXT;
    NEED(bytes > 0 && allocated(from, bytes));
    memset(to, 0x55, bytes); // a failure leaves rubbish
    MAY_FAIL;
    memcpy(to, (void *)from, bytes);
    return OK;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned shared, CUstream stream, void **parameters,
                        void **extra) {
    IN_CONTEXT;
    const Kernel *kernel = (Kernel *)function;
    NEED(modules > 0 && std::any_of(kernels.begin(), kernels.end(), [&](auto &k) { return &k.second == kernel; }));
    NEED(gridX >= 1 && gridX < 1u << 31 && gridY >= 1 && gridY <= 65535 && gridZ == 1);
    NEED(blockX == kernel->threads && blockX <= std::size(fibres) && blockY == 1 && blockZ == 1);
    NEED(shared == 0 && !stream && !parameters);
    NEED(extra[0] == (void *)1 && extra[2] == (void *)2 && !extra[4]);
    NEED(*(size_t *)extra[3] == kernel->parameters * sizeof(word));
    const word *words = (word *)extra[1];
    for (size_t i = 0; i < kernel->parameters; i++) {
        NEED(!kernel->alignment[i] || !words[i] || (words[i] % kernel->alignment[i] == 0 && allocated(words[i], 0)));
    }
    MAY_FAIL;
    const auto [start, bytes] = *--memory.upper_bound(words[0]);
    watch.begin((float *)start, kernel->watched ? bytes / sizeof(float) : 0);
    thread_body = [=] { kernel->run(words); };
    for (blockIdx.y = 0; blockIdx.y < gridY; blockIdx.y++) {
        for (blockIdx.x = 0; blockIdx.x < gridX; blockIdx.x++) NEED(run_block(blockX));
    }
    return watch.broken_rule ? complain(__func__, watch.broken_rule) : OK;
}
}
