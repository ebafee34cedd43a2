#include "modules/lapack/Routines.h"

#include "modules/lapack/Factorizations.h"
#include "modules/lapack/Spectra.h"

namespace plait::runtime::lapack {

template <void (*Run)(Batch &)>
static int32_t exported(format::CallContext *context, void *const *buffers,
                        const int64_t *shapes, const int64_t *options) {
  return statusOf(context, [&] {
    Batch batch(buffers, shapes, options);
    if (shapes[0] > 0)
      Run(batch);
  });
}

template <typename T>
static format::ModuleFunction findFor(std::string_view name) {
  static constexpr std::pair<std::string_view, format::ModuleFunction>
      kFamilies[] = {
          {"gees", exported<gees<T>>},
          {"geev", exported<geev<T>>},
          {"gehrd", exported<gehrd<T>>},
          {"geqp3", exported<geqp3<T>>},
          {"geqrf", exported<geqrf<T>>},
          {"gesdd", exported<gesdd<T>>},
          {"gesvd", exported<gesvd<T>>},
          {"getrf", exported<getrf<T>>},
          {"gtsv", exported<gtsv<T>>},
          {"gtsv_perturbed", exported<gtsvPerturbed<T>>},
          {kIsComplex<T> ? "ungqr" : "orgqr", exported<orgqr<T>>},
          {kIsComplex<T> ? "unmqr" : "ormqr", exported<ormqr<T>>},
          {"potrf", exported<potrf<T>>},
          {kIsComplex<T> ? "heevd" : "syevd", exported<syevd<T>>},
          {kIsComplex<T> ? "hetrd" : "sytrd", exported<sytrd<T>>},
          {"trsm", exported<trsm<T>>},
      };
  if (name.starts_with(kLetter<T>))
    for (auto [family, function] : kFamilies)
      if (family == name.substr(1))
        return function;
  return nullptr;
}

static format::ModuleFunction findFunction(std::string_view name) {
  for (auto find :
       {findFor<float>, findFor<double>, findFor<std::complex<float>>,
        findFor<std::complex<double>>})
    if (format::ModuleFunction function = find(name))
      return function;
  return nullptr;
}

constinit const Module kModule = {"lapack", openLibrary, findFunction};

} // namespace plait::runtime::lapack
