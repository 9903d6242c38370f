//! From errors to exceptions.

use isotrope::{Error, FalseGuarantee, OracleError, by_name};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(isotrope.errors, InputError);
import_exception!(isotrope.errors, FileError);
import_exception!(isotrope.errors, GuaranteeError);

/// Messages name options as the command spells them.
pub fn in_python_terms(message: &str) -> String {
    message.replace("--json", "`details`").replace("--relax", "relax=True")
}

/// The exception of a callable comes back as it was raised.
pub fn raise(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Oracle(OracleError(cause)) => match cause.downcast::<PyErr>() {
            Ok(exception) => *exception,
            Err(cause) if cause.is::<FalseGuarantee>() => GuaranteeError::new_err(cause.to_string()),
            Err(cause) => InputError::new_err(cause.to_string()),
        },
        Error::File(error) => FileError::new_err(in_python_terms(&error.to_string())),
        error => InputError::new_err(error.to_string()),
    }
}

/// The one of `all` that has the `given` name, or the default for `None`.
pub fn named<T: Copy>(noun: &str, given: Option<&str>, all: &[T], name: fn(T) -> &'static str) -> PyResult<Option<T>> {
    let find = |given: &str| {
        let names = || all.iter().map(|&choice| name(choice)).collect::<Vec<_>>().join(", ");
        let found = by_name(all, name, given);
        found.ok_or_else(|| InputError::new_err(format!("there is no {noun} `{given}`; choose one of {}", names())))
    };
    given.map(find).transpose()
}
