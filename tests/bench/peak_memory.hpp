// Peak memory is the process's, so choose one benchmark with --benchmark_filter to read it.
#ifndef UELU_TESTS_BENCH_PEAK_MEMORY_HPP_
#define UELU_TESTS_BENCH_PEAK_MEMORY_HPP_

#include <benchmark/benchmark.h>
#include <sys/resource.h>

namespace uelu {

inline void RecordPeakMemory(benchmark::State& state) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

}  // namespace uelu

#endif  // UELU_TESTS_BENCH_PEAK_MEMORY_HPP_
