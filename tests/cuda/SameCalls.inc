// test_gpu.py appends a line for each of Plait's declarations, and compiles that
// against NVIDIA's headers.

#include "modules/cuda/Cublas.h"
#include "modules/cuda/Cudnn.h"
#include "modules/cuda/Driver.h"

#include <cublasLt.h>
#include <cuda.h>
#include <cudnn.h>

#include <type_traits>

namespace ours = plait::runtime::cuda;

/// Whether a call passes the two alike. Handles and device addresses differ in
/// name only.
template <typename A, typename B>
constexpr bool isAlike() {
  if constexpr (std::is_void_v<A> || std::is_void_v<B>)
    return true;
  else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
    return std::is_void_v<std::remove_pointer_t<A>> ||
           isAlike<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
  else
    return sizeof(A) == sizeof(B) &&
           std::is_floating_point_v<A> == std::is_floating_point_v<B>;
}

template <typename A, typename B>
constexpr bool kIsAlike = isAlike<A, B>();
template <typename B>
constexpr bool kIsAlike<void *, B> = sizeof(B) == sizeof(void *);
template <typename B>
constexpr bool kIsAlike<void **, B *> = sizeof(B) == sizeof(void *);

template <typename R, typename... As, typename S, typename... Bs>
constexpr bool isSameCall(plait::runtime::Function<R(As...)> *, S (*)(Bs...)) {
  return (kIsAlike<R, S> && ... && kIsAlike<As, Bs>);
}

#define SAME_FUNCTION(name) static_assert(isSameCall(&ours::name, &::name))
#define SAME_CONSTANT(name) static_assert(int{ours::name} == int{::name})

using Choice = ours::cublasLtMatmulHeuristicResult_t;
static_assert(offsetof(Choice, algo) == offsetof(cublasLtMatmulHeuristicResult_t, algo));
static_assert(sizeof(Choice::algo) == sizeof(cublasLtMatmulAlgo_t));
