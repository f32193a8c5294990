/* Measures what the catalogue says of an accelerator, on the first CUDA device. It prints one line
 * for each operation and size: the core's time in the call that starts it, and the time until a
 * spinning core knows that it has ended. Both are medians, in microseconds, on an idle stream. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

static const size_t LARGEST = size_t(1) << 30;
static const int FMA_STEPS = 1 << 14, FMA_CHAINS = 8, THREADS = 256;

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "gpu_costs: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

static double now_us()
{
    auto since = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(since).count();
}

static double median(std::vector<double> &values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

template <typename Start> static void measure(const char *name, size_t amount, Start start)
{
    int repeats = amount > (1 << 22) ? 21 : 1001;
    std::vector<double> calls, totals;
    for (int i = -repeats / 5; i < repeats; i++) {
        double begun = now_us();
        cudaStream_t first = nullptr, second = nullptr;
        start(first, second);
        double called = now_us();
        check(cudaStreamSynchronize(first));
        if (second)
            check(cudaStreamSynchronize(second));
        double ended = now_us();
        if (i >= 0) {
            calls.push_back(called - begun);
            totals.push_back(ended - begun);
        }
    }
    check(cudaGetLastError());
    printf("%s,%zu,%.3f,%.3f\n", name, amount, median(calls), median(totals));
}

/* A reduction's step: it streams three bytes of memory for each of its own. */
__global__ void add(float4 *sum, const float4 *part, size_t count)
{
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) {
        float4 a = sum[i], b = part[i];
        sum[i] = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
    }
}

__global__ void multiply_and_add(double *out, double factor)
{
    double chains[FMA_CHAINS], sum = 0;
    for (int c = 0; c < FMA_CHAINS; c++)
        chains[c] = threadIdx.x + c;
#pragma unroll 16
    for (int step = 0; step < FMA_STEPS; step++)
        for (double &chain : chains)
            chain = chain * factor + factor;
    for (double chain : chains)
        sum += chain;
    out[size_t(blockIdx.x) * blockDim.x + threadIdx.x] = sum;
}

int main()
{
    check(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    printf("# %s, %d copy engines\noperation,amount,call_us,total_us\n", device.name,
           device.asyncEngineCount);
    char *host[2], *own[2];
    cudaStream_t streams[2];
    for (int i = 0; i < 2; i++) {
        check(cudaMallocHost(&host[i], LARGEST));
        check(cudaMalloc(&own[i], LARGEST));
        check(cudaMemset(own[i], 0, LARGEST));
        check(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
    }
    check(cudaDeviceSynchronize());
    for (size_t size = 16; size <= LARGEST; size *= 4) {
        auto copy = [&](char *to, const char *from, int stream) {
            check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, streams[stream]));
            return streams[stream];
        };
        measure("to_device", size, [&](auto &a, auto &) { a = copy(own[0], host[0], 0); });
        measure("from_device", size, [&](auto &a, auto &) { a = copy(host[0], own[0], 0); });
        measure("both_ways", size, [&](auto &a, auto &b) {
            a = copy(own[0], host[0], 0);
            b = copy(host[1], own[1], 1);
        });
        measure("on_device", size, [&](auto &a, auto &) { a = copy(own[1], own[0], 0); });
        measure("add", size, [&](auto &a, auto &) {
            size_t count = size / sizeof(float4);
            a = streams[0];
            add<<<(count + THREADS - 1) / THREADS, THREADS, 0, a>>>((float4 *)own[0],
                                                                    (float4 *)own[1], count);
        });
    }
    size_t blocks = size_t(device.multiProcessorCount) * 64;
    measure("flops", blocks * THREADS * FMA_STEPS * FMA_CHAINS * 2, [&](auto &a, auto &) {
        a = streams[0];
        multiply_and_add<<<blocks, THREADS, 0, a>>>((double *)own[0], 0.5);
    });
}
