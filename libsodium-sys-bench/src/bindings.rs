//! Generated from `driver/suite.h` by `UPDATE_BINDINGS=1 cargo test --test bindings`.
#![allow(dead_code, non_camel_case_types, unreachable_pub, unsafe_op_in_unsafe_fn, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]
#![cfg_attr(any(), rustfmt::skip)]

#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct suite_case {
    pub name: *const ::std::os::raw::c_char,
    pub run: ::std::option::Option<unsafe extern "C" fn() -> ::std::os::raw::c_int>,
}
pub struct Suite {
    __library: ::libloading::Library,
    pub suite_cases: unsafe extern "C" fn() -> *const suite_case,
    pub suite_sodium_version: unsafe extern "C" fn() -> *const ::std::os::raw::c_char,
    pub suite_cpu_feature: unsafe extern "C" fn(
        index: ::std::os::raw::c_uint,
    ) -> *const ::std::os::raw::c_char,
}
impl Suite {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let path = path.as_ref();
        let library = ::libloading::Library::new(path)?;
        Self::from_library(library)
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let suite_cases = __library.get(b"suite_cases\0").map(|sym| *sym)?;
        let suite_sodium_version = __library
            .get(b"suite_sodium_version\0")
            .map(|sym| *sym)?;
        let suite_cpu_feature = __library.get(b"suite_cpu_feature\0").map(|sym| *sym)?;
        Ok(Suite {
            __library,
            suite_cases,
            suite_sodium_version,
            suite_cpu_feature,
        })
    }
    pub unsafe fn suite_cases(&self) -> *const suite_case {
        (self.suite_cases)()
    }
    pub unsafe fn suite_sodium_version(&self) -> *const ::std::os::raw::c_char {
        (self.suite_sodium_version)()
    }
    pub unsafe fn suite_cpu_feature(
        &self,
        index: ::std::os::raw::c_uint,
    ) -> *const ::std::os::raw::c_char {
        (self.suite_cpu_feature)(index)
    }
}
