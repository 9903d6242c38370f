//! Choosing a method or a format by its name.

/// The one of `all` whose `name` is `given`, in any letter case and with `_` for `-`.
pub fn by_name<T: Copy>(all: &[T], name: fn(T) -> &'static str, given: &str) -> Option<T> {
    let given = given.replace('_', "-");
    all.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(&given))
}
