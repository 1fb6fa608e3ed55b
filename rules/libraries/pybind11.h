// pybind11. What a module defines is called from Python, so its arguments are input.
#pragma once

#define PYBIND11_MODULE(name, variable, ...) static void PYBIND11_MODULE(pybind11::module_& variable)

namespace pybind11 {

struct module_ {
  template <class... A> module_& def(A... parts) {
    __launchlint_export(parts...);
    return *this;
  }
  template <class... A> module_& def_static(A... parts) { return def(parts...); }
  template <class... A> module_ def_submodule(A... texts) const;
};
using module = module_;

template <class... T> struct class_ : module_ {
  template <class... A> class_(A... scope);
};

}
